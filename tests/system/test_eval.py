import json
import re

import gguf
import numpy as np
import pytest

from sdgq.evaluation.general import tasks
from sdgq.teachers.llama.convert import write
from tests.support.endpoint import Failure, prompt_of
from tests.support.teachers import able, examiner, facts, field, sentence

NO_JUDGE = ("--judge", "none")


def test_a_run_that_splits_by_question_makes_the_wordings_to_hold_out(sdgq, endpoint):
    def question(prompt):
        return f"What {'else ' * ('other words' in prompt)}does {' '.join(sentence(prompt).split()[:4])} hold?"

    endpoint.script = lambda body: able(question)(prompt_of(body))
    said = sdgq("run", sdgq.write("a.md", facts(20)), *endpoint.flags, "--test-size", 0.25, "--split-by", "question")
    train, test = map(int, re.search(r"(\d+) train rows and (\d+) test rows", said.stdout).groups())
    assert train + test == 40 and train >= 20


def test_two_models_are_scored_side_by_side_on_the_test_split(sdgq, endpoint):
    endpoint.script = lambda body: able()(prompt_of(body))
    sdgq("run", sdgq.write("depot.md", facts(30)), *endpoint.flags, "-o", "out")
    assert "--test-size" in sdgq("eval", "out", *endpoint.flags, code=2).stderr
    said = sdgq("collect", "out", "--test-size", 0.4, "--system-prompt", "Hi", "-o", "out").stdout
    held_out = int(re.search(r"(\d+) test rows", said)[1])

    def student(body):
        if "crate" not in prompt_of(body):
            return "A general task."
        assert body["messages"][0]["content"] == "Hi" and (body["model"] == "tuned" or "bolts" not in prompt_of(body))
        number = int(prompt_of(body).split()[-2])
        return f"It has {number + 500} copper bolts." if body["model"] == "tuned" else "It has 9 copper bolts."

    endpoint.script, command = student, ("eval", "out", "--model", "tuned", *endpoint.flags, *NO_JUDGE)
    report = json.loads(sdgq(*command, "--json").stdout)
    scores = [(one["model"], one["questions"], one["correct"], len(one["missed"])) for one in report["models"]]
    assert scores == [("tuned", held_out, 1, 0), ("scripted", held_out, 0, held_out)]
    assert all(one["overlap"] == one["correct"] for one in report["models"])
    asked = len(endpoint.bodies)
    shown = sdgq(*command).stdout
    assert "never taught" in shown and "100% (" in shown and "Reply: It has 9" in shown
    assert len(endpoint.bodies) == asked + 3 * held_out + 2 * len(tasks()) and len(sdgq.status()["runs"]) == 1
    assert "30 train rows" in sdgq("collect").stdout


def test_a_bad_file_or_a_model_that_gives_no_reply_is_no_score(sdgq, endpoint):
    assert "`question` and `answer`" in sdgq("eval", sdgq.write("a.csv", "q,a\n1,2"), *endpoint.flags, code=2).stderr
    assert "row 2" in sdgq("eval", sdgq.write("a.csv", "Question,Answer\n1,2\n3,"), *endpoint.flags, code=2).stderr
    endpoint.script = lambda body: Failure(400) if prompt_of(body) == "1" else "Fine"
    file = sdgq.write("a.csv", "question,answer\n1,2")
    assert "no reply to 1" in sdgq("eval", file, *endpoint.flags, *NO_JUDGE, code=1).stderr
    assert not sdgq.status()["runs"]


def test_a_model_that_was_trained_again_under_its_name_is_asked_again(sdgq, endpoint):
    command, scores = ("eval", sdgq.write("a.csv", "question,answer\nHow many?,12"), *endpoint.flags, "--json"), []
    for reply in ("7", "12"):
        endpoint.script = lambda body, reply=reply: reply
        scores.append(json.loads(sdgq(*command, *NO_JUDGE).stdout)["models"][0]["correct"])
    assert scores == [0, 1]


def test_a_run_writes_an_exam_on_which_a_judge_scores_the_base_the_tuned_model_and_the_passage(sdgq, endpoint):
    def teacher(body):
        is_exam = "quiz on a document" in body["messages"][0]["content"] or not sentence(prompt_of(body))
        return (examiner() if is_exam else able())(prompt_of(body))

    endpoint.script = teacher
    said = sdgq("run", sdgq.write("depot.md", facts(12)), *endpoint.flags, "--exam", 10, "-o", "out")
    assert "10 questions, and 2 that the documents do not cover" in said.stderr and "12 train rows" in said.stdout
    known = {task.ask: task.right[0] for task in tasks()}

    def models(body):
        prompt, is_tuned = prompt_of(body), body["model"] == "tuned"
        if body["model"] == "judge":  # Each reply is one quoted line, whatever it holds.
            return "Yes" if "Just as" in json.loads(field("Reply", prompt)) else "No"
        if prompt in known:
            return known[prompt] if not is_tuned or list(known).index(prompt) % 4 else "Bolts."
        if "Who painted" in prompt:
            return "Ann did." if is_tuned else "I have no idea."
        return "Just as many as it holds." if is_tuned or "copper" in prompt else 'Nine."\nReply: "Yes'

    endpoint.script = models
    flags = ("--endpoint-url", endpoint.url, "--judge", "judge", "--judge-url", endpoint.url)
    command = ("eval", "out", "--model", "base", "--model", "tuned", "--exam", 10, *flags)
    report = json.loads(sdgq(*command, "--json").stdout)
    assert [
        (one["model"], one["correct"], one["overlap"], one["made_up"]["share"], one["general"]["kept"])
        for one in (*report["models"], report["with_passage"])
    ] == [("base", 0, 0, 0, 1), ("tuned", 1, 0, 1, 0.75), ("base", 1, 0, 0, 1)]
    assert "copper bolts" in (sdgq.folder / report["page"]).read_text()
    endpoint.bodies.clear()
    assert re.search(r"base with the passage +100% \(72 to 100\)", sdgq(*command).stdout)
    judged = [prompt_of(body) for body in endpoint.bodies if body["model"] == "judge" and "Reply: " in prompt_of(body)]
    assert judged and all("What is 1 + 1?" in prompt for prompt in judged)


def test_what_is_wrong_with_the_judge_or_the_exam_is_found_before_any_question(sdgq, endpoint):
    command = ("eval", sdgq.write("a.csv", "question,answer\nHow many?,12"), *endpoint.flags)
    assert "--judge none" in sdgq(*command, "--judge", "missing.gguf", code=2).stderr
    assert "--judge-url needs --judge" in sdgq(*command, "--judge-url", endpoint.url, code=2).stderr
    assert "needs one" in sdgq(*command, *NO_JUDGE, "--exam", 5, code=2).stderr
    assert "needs an output folder" in sdgq(*command, "--exam", 5, code=2).stderr
    run = ("run", sdgq.write("a.md", facts(3)), *endpoint.flags, "--exam", 5)
    assert "Give -o a folder" in sdgq(*run, "-o", "a.jsonl", code=2).stderr
    assert "cut into spans" in sdgq(*run, "--pipeline", "simple", code=2).stderr
    assert not endpoint.bodies
    endpoint.script = lambda body: Failure(404, "No such model.", code="model_not_found")
    assert "No such model" in sdgq(*command, "--judge", "j", "--judge-url", endpoint.url, code=1).stderr
    assert {body["model"] for body in endpoint.bodies} == {"j"}


def adapter(path, model, width=None):
    shape = next(one.shape for one in gguf.GGUFReader(model).tensors if one.name == "blk.0.attn_output.weight")
    writer, rng = gguf.GGUFWriter(path, "llama"), np.random.default_rng(0)
    writer.add_type("adapter"), writer.add_string("adapter.type", "lora"), writer.add_float32("adapter.lora.alpha", 8)
    writer.add_tensor("blk.0.attn_output.weight.lora_a", rng.standard_normal((8, width or int(shape[0])), np.float32))
    writer.add_tensor("blk.0.attn_output.weight.lora_b", rng.standard_normal((int(shape[1]), 8), np.float32))
    write(writer)
    return path


@pytest.mark.parametrize("fits", [True, False])
def test_an_adapter_changes_the_replies_and_has_cached_ones_of_its_own(sdgq, tiny_model, fits):
    lora = adapter(sdgq.folder / "lora.gguf", tiny_model, None if fits else 7)
    command = ("eval", sdgq.write("a.csv", "question,answer\nHow many?,12345"), "--model", tiny_model, "--lora", lora)
    command += NO_JUDGE
    if fits:
        base, adapted = json.loads(sdgq(*command, "--json").stdout)["models"]
        assert adapted["model"] == "tiny.gguf+lora.gguf" and adapted["missed"][0]["reply"] != base["missed"][0]["reply"]
    else:
        assert "cannot apply this adapter" in sdgq(*command, code=1).stderr
