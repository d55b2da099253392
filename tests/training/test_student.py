import json
from dataclasses import replace

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("trl")

from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, logging

from sdgq.errors import InputError
from sdgq.teachers.protocol import Message
from sdgq.teachers.template import render_chat
from sdgq.training import checkpoints, hardware, replay, rows
from sdgq.training.batches import Example, batches, packed
from sdgq.training.batches import loss as packed_loss
from sdgq.training.examples import Chats
from sdgq.training.recipe import Recipe
from sdgq.training.student import Student
from tests.support.students import IDS, TEMPLATES

QUICK = Recipe(epochs=3, recalls=1, openings=0.1, step_size=0.3, lora_rank=8, warmup_steps=0)


def chats(base, template="plain", system_prompt=None):
    tokenizer = AutoTokenizer.from_pretrained(base)
    tokenizer.chat_template = TEMPLATES.get(template, template)
    return Chats(tokenizer, system_prompt)


def loss(model, example):
    tokens, labels = example.prompt + example.reply, [-100] * len(example.prompt) + example.reply
    return model(torch.tensor([tokens]), labels=torch.tensor([labels])).loss.item()


def test_a_packed_batch_has_the_loss_of_its_examples_apart(base):
    model = AutoModelForCausalLM.from_pretrained(base)
    prompts = [[1, 2, 3, 4], [1, 2, 3, 4], [1, 2, 9, 8, 7], [5], [1, 2, 9, 8, 6, 6]]
    examples = [Example(prompt, [20 + n, 30 + n, 40]) for n, prompt in enumerate(prompts)]
    batch = packed(examples)
    assert packed_loss(model, batch, 3).item() == pytest.approx(sum(loss(model, one) for one in examples) / 5, abs=1e-5)
    assert batch["input_ids"].numel() == sum(one.size for one in examples) - 3 - 2 - 4
    assert [one for batch in batches(examples, 10) for one in batch] == examples


def test_replay_pulls_a_student_to_its_base_and_leaves_the_base_alone(base):
    model = AutoModelForCausalLM.from_pretrained(base)
    general = list(replay.examples(model, chats(base), 3))

    def pull():
        model.zero_grad()
        packed_loss(model, packed(general), 1).backward()
        return model.base_model.layers[0].mlp.up_proj.weight.grad.norm().item()

    assert len(general) == 3 and pull() < 1e-4
    with torch.no_grad():
        model.base_model.layers[0].mlp.up_proj.weight.mul_(2)
    assert pull() > 1e-2


@pytest.mark.parametrize("template", [kind for kind in TEMPLATES if kind != "no system"])
def test_the_student_is_taught_as_it_will_be_asked(base, template):
    own = chats(base, template, "Be brief.")
    example, turns = own.exchange("Why?", "So."), [Message(role="system", content="Be brief.")]
    asked = render_chat(
        TEMPLATES[template], [*turns, Message(role="user", content="Why?")], bos="<|begin|>", eos="<|finish|>"
    )
    assert example.prompt == own.tokenizer.encode(asked, add_special_tokens=False)
    assert example.reply == [*own.tokenizer.encode("So.", add_special_tokens=False), IDS["<|over|>"]]


def test_no_word_is_taken_for_the_stop_token(base):
    with pytest.raises(InputError, match="would not learn to stop"):
        chats(base, "{% for m in messages %}{{ m.content }} end\n{% endfor %}")


def test_a_special_token_in_a_passage_stays_text(base):
    assert chats(base).exchange("Why <|over|>?", "So <|over|> it is.").reply.count(IDS["<|over|>"]) == 1


def test_every_turn_of_the_assistant_is_taught(base):
    turns = [{"role": role, "content": text} for role, text in zip(["user", "assistant"] * 2, "abcd", strict=True)]
    assert [one.reply[0] for one in chats(base).replies({"messages": turns})] == [IDS["b"], IDS["d"]]


def test_a_template_that_would_lose_a_part_of_the_rows_is_refused(base):
    turns = [
        {"role": "system", "content": "s"},
        {"role": "user", "content": "a"},
        {"role": "assistant", "content": "b"},
    ]
    with pytest.raises(InputError, match="cannot show tools"):
        list(chats(base).replies({"messages": turns, "tools": [{"type": "function", "function": {"name": "f"}}]}))
    with pytest.raises(InputError, match="No system turn"):
        list(chats(base, "no system").replies({"messages": turns}))


def test_the_quickest_way_that_fits_is_chosen_and_none_is_refused():
    def way(config, gigabytes):
        setup = hardware.choose("m", config, 2048, Recipe(), hardware.Device("cpu", True, int(gigabytes * 1e9)))
        return setup.is_lora, setup.recomputes

    ways = [way(LlamaConfig(), size) for size in (112, 96, 44, 24)]  # It has 7B parameters.
    assert ways == [(False, False), (False, True), (True, False), (True, True)]
    with pytest.raises(InputError, match=r"m: needs \d+\.\d GB to train, and 8.0 GB are free.*smaller --base"):
        way(LlamaConfig(), 8)


def test_an_answer_past_the_context_is_left_out_and_counted(base, dataset, caplog):
    long = {"What is long?": "The wheel turns on. " * 80}
    Student(str(base), rows.read(dataset(facts=long | {"Who?": "Ida Holm built the mill."})), QUICK, 0)
    assert "1 answer would end past the 1024 tokens" in caplog.text
    with pytest.raises(InputError, match="all of them"):
        Student(str(base), rows.read(dataset("long", facts=long)), QUICK, 0)


def student(base, folder, is_lora=False):
    made = Student(str(base), rows.read(folder), QUICK, 0)
    made.setup = replace(made.setup, is_lora=is_lora, recomputes=is_lora)
    return made


@pytest.mark.parametrize("is_lora", [False, True])
def test_a_killed_training_goes_on_to_the_same_weights(base, dataset, tmp_path, monkeypatch, caplog, is_lora):
    folder = dataset()
    whole = student(base, folder, is_lora).train(tmp_path / "whole")
    [example, _], trained = map(next, map(chats(base).replies, rows.read(folder).chats)), whole
    before, after = (loss(AutoModelForCausalLM.from_pretrained(one), example) for one in (base, trained))
    assert after < before - 0.1

    def killed(self, args, state, control, **others):
        control.should_save = state.global_step == 2
        if state.global_step == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoints.Saves, "on_step_end", killed)
        patch.setattr(checkpoints.Saves, "on_save", lambda *unused, **others: None)
        student(base, folder, is_lora).train(tmp_path / "cut")
    (half_written := tmp_path / "cut/sft/checkpoint-3").mkdir()
    (half_written / "trainer_state.json").write_text(json.dumps({"global_step": 3})[:-1])
    with caplog.at_level("INFO", "sdgq"):
        resumed = student(base, folder, is_lora).train(tmp_path / "cut")
    assert "Resuming at step 2 of" in caplog.text
    torch.testing.assert_close(*(load_file(one / "model.safetensors") for one in (whole, resumed)))


def test_preference_rows_widen_the_gap_to_the_rejected_answer(base, dataset, tmp_path):
    made = student(base, dataset(type="preference"))
    last, question = made.train(tmp_path), "Who built the Orla mill?"
    chosen, rejected = (
        made.chats.exchange(question, one) for one in ("Ida Holm built the Orla mill in 1874.", "Nobody knows.")
    )
    models = [AutoModelForCausalLM.from_pretrained(one) for one in (tmp_path / "sft/weights", last)]
    before, after = (
        loss(one, rejected) * len(rejected.reply) - loss(one, chosen) * len(chosen.reply) for one in models
    )
    assert after > before + 0.2


def test_text_rows_alone_are_learned_whole(base):
    code = "```sh\ntessel purge --all\n```"
    made = Student(str(base), rows.TrainingRows({"options": {}}, "", texts=[code]), QUICK, 0)
    [example, *_] = made.lessons.examples(replace(QUICK, replay=0), [], 0)
    assert example.prompt + example.reply == made.chats.tokenizer.encode(code)


def test_the_callers_transformers_and_torch_are_left_as_they_were(base, dataset, tmp_path, monkeypatch):
    def settings():
        return logging.get_verbosity(), logging.is_progress_bar_enabled(), torch.get_num_threads()

    logging.set_verbosity_warning()
    logging.enable_progress_bar()
    monkeypatch.setattr("sdgq.training.student.physical_cores", lambda: 1)
    before = settings()
    student(base, dataset()).train(tmp_path)
    assert settings() == before
