import pytest

from sdgq.records import ChunkInput, JobResult, Row, Span
from sdgq.run_state import Outcome
from tests.collector.runs import LEAVES, gather, stored
from tests.support.students import SHAPE, write_tokenizer

FACTS = {
    "Who built the Orla mill?": "Ida Holm built the Orla mill in 1874.",
    "What drives the Orla mill?": "The river Tarn drives two oak wheels.",
}


@pytest.fixture
def dataset(tmp_path):
    """Writes an output folder with a chat row, or a preference row, on each fact."""

    def write(name="dataset", type="chat", facts=FACTS, **options):
        text, more = " ".join(facts.values()), {"rejected": "Nobody knows."} if type == "preference" else {}
        places = {question: (text.index(fact), text.index(fact) + len(fact)) for question, fact in facts.items()}
        rows = [
            Row(type=type, question=one, answer=facts[one], evidence=at, columns=more) for one, at in places.items()
        ]
        spans = tuple(Span(*at, "prose", facts[question]) for question, at in places.items())
        chunk = ChunkInput(leaf=LEAVES[0].name, source="mill.md", text=text, headings=("Orla",), spans=spans)
        gather([stored([Outcome(chunk, (JobResult(rows=rows),))])], tmp_path / name, **options)
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """A tiny Llama with random weights, whose tokens are bytes."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("students") / "tiny"
    torch.manual_seed(0)
    config = transformers.LlamaConfig(**SHAPE | {"num_hidden_layers": 2}, initializer_range=0.1)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    write_tokenizer(folder)
    return folder
