"""Models whose tokens are not the test model's: SentencePiece, and control tokens round their thoughts."""

import json

import gguf
import numpy as np
import pytest

from benchmarks.random_model import random_model
from sdgq.pipeline.parsing import finished_text
from sdgq.teachers.llama.sampler import Sampler
from sdgq.teachers.protocol import Constraint, Message, Request

ASK = (Message(role="user", content="Hi"),)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "pieces.gguf"
    random_model(path, words=["Question", "true"], special=["[THINK]", "[/THINK]", "<tool_call>"])
    fields = gguf.GGUFReader(path, "r+").fields
    types, at = fields["tokenizer.ggml.token_type"], fields["tokenizer.ggml.tokens"].contents().index("<tool_call>")
    types.parts[types.data[at]][0] = gguf.TokenType.USER_DEFINED
    return path


def wishing(teacher, *names):
    """Makes these tokens the model's favourites, one at each step."""
    vocabulary = teacher.context.model.vocabulary
    ids, wishes = {vocabulary.name(token): token for token in range(vocabulary.size)}, iter([*names, "</s>"])

    def logits(row):
        made = np.zeros(vocabulary.size, np.float32)
        made[ids[next(wishes)]] = 9
        return made

    teacher.context.logits = logits
    return teacher


async def test_thoughts_between_control_tokens_are_dropped(engine, model):
    teacher = wishing(engine(model), "[THINK]", "H", "m", "[/THINK]", "<|im_start|>", "N", "o")
    assert finished_text(await teacher.complete(Request(prompt=ASK))) == "No"


@pytest.mark.parametrize(
    ("kind", "source", "word"),
    [
        ("regex", "Question|A", "Question"),
        ("gbnf", 'root ::= "Question" | "A"', "Question"),
        ("json", '{"enum": [true, 0]}', "true"),
    ],
)
async def test_a_model_that_begins_with_a_space_writes_its_own_token(engine, model, kind, source, word):
    request = Request(prompt=ASK, constraint=Constraint(kind=kind, source=source))
    reply = await wishing(engine(model), f"▁{word}").complete(request)
    assert (reply.text, reply.usage.generated) == (word, 1)


async def test_a_space_that_the_pattern_asks_for_stays(engine, model):
    request = Request(prompt=ASK, constraint=Constraint(kind="regex", source=" (Question|A)"))
    assert (await wishing(engine(model), "▁Question").complete(request)).text == " Question"


async def test_another_model_is_offered_a_space_only_after_a_label(engine, test_model):
    request = Request(prompt=ASK, constraint=Constraint(kind="regex", source="Question: [ab]"))
    vocabulary = engine(test_model).context.model.vocabulary
    assert vocabulary.piece(Sampler(request, vocabulary).forced()[0]) == b"Question"
    assert not Sampler(request, vocabulary, after_label=True).forced()


@pytest.mark.parametrize("fact", ["a▁b", "▁", "a <tool_call> b"])
async def test_text_that_the_tokenizer_misreads_breaks_no_grammar(engine, model, fact):
    teacher = engine(model)
    for kind, source, read in (("regex", fact, str), ("json", json.dumps({"const": fact}), json.loads)):
        reply = await teacher.complete(Request(prompt=ASK, constraint=Constraint(kind=kind, source=source)))
        assert read(reply.text) == fact
