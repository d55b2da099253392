"""The plain records that pass between the parts. Those of a run are stored in Redis as JSON.

A stored record may gain a field with a default. Any other change needs a new `RUN_FORMAT` and a migration.
"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

from sdgq.hashing import endpoint_fingerprint

RUN_FORMAT = 3
"""A worker leaves a run of a later format than its own to others."""

LeafKind = Literal["knowledge", "freeform_skill", "grounded_skill", "dataset"]
Columns = dict[str, Any]


class Record(BaseModel):
    # A dataset's NaN and infinity must come back as they went in.
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")


def estimate_tokens(text: str) -> int:
    """For where there is no tokenizer. Four bytes a token is about right in most scripts."""
    return -(-len(text.encode(errors="replace")) // 4)


ABILITIES = {
    "generate": "generate text",
    "tokens": "take a prompt as token ids",
    "score": "give the log-probabilities of a prompt",
    "infill": "fill in the middle",
    "tools": "call tools",
    "images": "see images",
    "embed": "make embeddings",
    "rank": "rank passages",
}
"""What a model may be able to do, with the words for it."""


class Identity(Record):
    """Which model a teacher is, and how it runs."""

    name: str
    fingerprint: str
    deterministic: bool = False
    context: int | None = None
    parameters: int | None = None
    abilities: tuple[str, ...] = ("generate",)
    projector: str = ""
    """The fingerprint of a vision model's second file. Only replies about images depend on it."""
    server: str = ""
    """Of an endpoint's model: a hash of its name, address and weights. The fingerprint has only the name."""

    @property
    def is_endpoint(self) -> bool:
        return self.fingerprint == endpoint_fingerprint(self.name)


class Tally(Record):
    """Amounts that add up field by field."""

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: amount + getattr(other, name) for name, amount in self})


class Usage(Tally):
    prompt: int = 0
    prompt_reused: int = 0
    """The share of `prompt` that was found in the KV cache."""
    generated: int = 0
    from_cache: int = 0
    """Prompt and reply tokens of the requests that the reply cache answered."""

    @property
    def evaluated(self) -> int:
        return self.prompt - self.prompt_reused + self.generated


class Pair(Record):
    question: str
    answer: str


class Seed(Record):
    """A user's example. A skill's has one pair; a knowledge seed has any number about its context."""

    context: str | None = None
    pairs: tuple[Pair, ...]


class Leaf(Record):
    """One taxonomy file, or one bare file or folder of documents, or one dataset."""

    name: str
    """Unique in its run, and the same on any machine: `knowledge/science/birds`, or `manuals`."""
    kind: LeafKind
    description: str = ""
    """The file's `document_outline` or `task_description`."""
    domain: str = ""
    seeds: tuple[Seed, ...] = ()
    attribution: str = ""
    about: str = ""
    """What its documents are, from `--about`."""


class Source(Record):
    """One document of a leaf, or a dataset's file."""

    leaf: str
    path: str
    """Relative to the repository or folder that it came from."""
    sha256: str
    chunks: int = 0
    spans: int = 0
    skipped: dict[str, int] = Field(default_factory=dict)
    """Passages that get no question, counted by reason."""
    warning: str = ""
    """Says where, if much of it was skipped."""


class Sensitive(Record):
    """In how many places one input has each."""

    path: str
    credentials: int = 0
    emails: int = 0
    phones: int = 0


@dataclass(frozen=True)
class Span:
    """A passage of a chunk that is asked about on its own."""

    start: int
    end: int
    shape: Literal["prose", "row", "list", "procedure", "code"]
    statement: str
    """The evidence as a reader needs it: for a table's row, with its headers."""
    lead: str = ""
    """What it needs to be understood: the sentences before, or a caption."""
    label: str = ""
    """What the statement begins with, and each of its facts needs: a setting's name, a version, "Warning: "."""

    @property
    def passage(self) -> str:
        return f"{self.lead}\n{self.statement}".strip()


class Caution(Record):
    """Where a chunk warns of a command or of some steps."""

    start: int
    end: int
    commands: tuple[str, ...] = ()
    """As the chunk has them, until a run is planned. Then each is without its arguments."""
    covers: tuple[tuple[int, int], ...] = ()
    """The stretches of the chunk that it stands beside."""

    def is_beside(self, span: Span) -> bool:
        """Whether the span is the code or the steps that it warns of."""
        return span.shape in ("code", "procedure") and any(a < span.end and span.start < b for a, b in self.covers)


class _Input(Record):
    """A run's id hashes the fields of its inputs, so their order stays as it is."""

    leaf: str
    source: str = ""

    @property
    def section(self) -> str:
        return ""


class ChunkInput(_Input):
    """A section of a document, or a part of a long one."""

    headings: tuple[str, ...] = ()
    """From the document's title down to the chunk's own section."""
    page: int | None = None
    text: str = ""
    """Blocks between blank lines: one-line paragraphs, lists, pipe tables and fenced code."""
    must_name: tuple[str, ...] = ()
    """Words that tell this section from others with the same heading. A question must have one."""
    parts: int = 1
    """How many attempts cover it once: one for each span, if the pipeline reads those."""
    spans: tuple[Span, ...] = ()
    subject: str = ""
    """The name of what its document is about, if the text shows one."""
    cautions: tuple[Caution, ...] = ()
    language: str = ""
    read_by: str = ""
    """The OCR program or the model that made its text out of a picture."""
    case: str = ""
    """Which share of a mix it is for, such as the refusals."""
    text_id: str = ""
    """Only where `--exclude` has cut its text: the hash of the whole, by which its rows keep their side of a split."""
    taught: tuple[str, ...] = ()
    """Only for an exam: the dataset's questions on it."""

    @property
    def section(self) -> str:
        return " > ".join(self.headings) + (f" (page {self.page})" if self.page else "")


class SeedInput(_Input):
    """One example of a skill."""

    parts: int = 1
    """Its share of the skill's new tasks."""
    seed: int
    """An index into the leaf's seeds."""
    case: str = ""


class TableInput(_Input):
    """Some rows of the user's table."""

    parts: ClassVar[int] = 1
    case: ClassVar[str] = ""

    first_row: int = 0
    rows: tuple[Columns, ...]
    is_masked: bool = False
    """Some of its cells are masked, and the output is owed what they held."""
    originals: tuple[Columns, ...] = Field(default=(), exclude=True)
    """Those cells, for each row. They are never stored."""
    repeats: dict[int, str] = Field(default_factory=dict)
    """By row number, a mark for each row that would send the same prompt as an earlier one."""
    images: dict[str, str] = Field(default_factory=dict)
    """Those of its rows, in base64, by id. Redis keeps them apart, and the ids alone here."""


class VariationInput(_Input):
    """One set of values that many rows are made from: a combination of `--vary`, or a tool."""

    headings: tuple[str, ...] = ()
    """A tool's name."""
    parts: int
    first_row: int = 0
    rows: tuple[Columns]
    case: str = ""

    @property
    def section(self) -> str:
        return " > ".join(self.headings)


def _tag(value: Any) -> str:
    """The stored form has no tag, so its keys tell."""
    if isinstance(value, _Input):
        return type(value).__name__
    if "rows" in value:
        return "VariationInput" if "parts" in value else "TableInput"
    return "SeedInput" if "seed" in value else "ChunkInput"


JobInput = Annotated[
    Annotated[ChunkInput, Tag("ChunkInput")]
    | Annotated[SeedInput, Tag("SeedInput")]
    | Annotated[TableInput, Tag("TableInput")]
    | Annotated[VariationInput, Tag("VariationInput")],
    Discriminator(_tag),
]
"""What one job works on: a run's unit of work. Variables and stored keys call it `unit`."""


def as_chunk(unit: JobInput) -> ChunkInput:
    """For code that also serves inputs without a document, which get an empty chunk."""
    return unit if isinstance(unit, ChunkInput) else ChunkInput(leaf=unit.leaf, source=unit.source)


def input_rows(unit: JobInput) -> dict[int, Columns]:
    """The user's own values, by row number. A chunk and a seed have none."""
    return dict(enumerate(unit.rows, unit.first_row)) if isinstance(unit, TableInput | VariationInput) else {}


def images_of(unit: JobInput) -> dict[str, str]:
    return unit.images if isinstance(unit, TableInput) else {}


class Attempt(NamedTuple):
    """One try at one part of a unit: a span of a chunk, or one new task from a seed."""

    part: int
    round: int
    rank: int
    """Its place in the run's seeded order. A quota keeps the rows of the lowest ranks."""
    asked: tuple[tuple[int, str], ...] = ()
    """The latest questions that earlier tries at a span gave, each after its fact's number."""


class Row(Record):
    """An accepted row. A chat row has the pair, and other types have their values in `columns`."""

    type: str = ""
    question: str = ""
    answer: str = ""
    """The question never has the context in it, even for a grounded skill."""
    context: str | None = None
    """None where it is the unit's text."""
    span_id: str = ""
    """A hash of the evidence; of the chunk or the seed where the pipeline has no spans."""
    evidence: tuple[int, int] | None = None
    """Start and end in the context."""
    fact: int = 0
    """Which of its span's facts it asks for, from 1. It is 0 where the pipeline does not tell them apart."""
    also_facts: tuple[int, ...] = ()
    """The others of that span for which the teacher came to the same question."""
    variant: int = 0
    """Which wording. Those of one span repeat each other only if their words are equal."""
    rank: int = 0
    scores: dict[str, float] = Field(default_factory=dict)
    """From 0 to 1, by check."""
    distractors: tuple[str, ...] = ()
    """Three wrong answers, from `--mcq`."""
    input_row: int | None = None
    columns: Columns = Field(default_factory=dict)
    """What else the pipeline made. None of these has the name of a column of the user's dataset."""
    follow_ups: tuple[Pair, ...] = ()


class Rejection(Record):
    stage: str
    reason: str
    """Short, and the same for all of its kind, so that it can be counted."""
    candidate: Row
    detail: str = ""
    """What differs from case to case: the reply that could not be read, the number that was not found."""
    code: Literal["fault", "unanswered", "repeat", "filtered", "curated", "lost"] = "fault"
    """What code goes by. `stage` and `reason` are only shown."""


class JobResult(Record):
    rows: tuple[Row, ...] = ()
    rejections: tuple[Rejection, ...] = ()
    usage: Usage = Usage()
    model: str = ""
    """The name of the model that wrote the rows."""
    notes: tuple[str, ...] = ()
    """What the user should know of the whole run."""


class Quota(Record):
    """So many distinct rows from these leaves together."""

    leaves: tuple[str, ...]
    rows: int
    case: str = ""
    """Only the units of this case count."""
    source: str = ""
    """If given, only the units of this document count."""


QUESTION_TYPES = ("fact", "how-to", "why", "what-if", "comparison", "troubleshooting")
LENGTHS = {"short": "one short sentence", "medium": "two or three sentences", "long": "a full paragraph"}
ANSWERS = ("generate", "quote")


class Style(Record):
    """How the rows on documents are to be written: a brief's settings, and `--answers`."""

    questions: dict[str, float] = Field(default_factory=dict)
    """The share of each type."""
    length: str = ""
    language: str = ""
    """Empty for the source's own."""
    answers: str = ""
    """Empty leaves it to the teacher's size."""

    def in_words(self) -> str:
        """For a pipeline that can only tell its teacher."""
        shares = ", ".join(f"{name} {share:.0%}" for name, share in self.questions.items())
        lines = (
            shares and f"Ask these types of question, where the text holds their answers: {shares}.",
            self.length and f"Answer in {LENGTHS[self.length]}.",
            self.language and f"Write the questions and the answers in {self.language}.",
        )
        return "\n".join(filter(None, lines))


class RunSpec(Record):
    """All that a worker or the collector must know of a run. It never changes once submitted."""

    format: int = 1
    name: str = ""
    command: tuple[str, ...] = ()
    """The `sdgq run` arguments that would make this run again."""
    paths: tuple[str, ...] = ()
    """Its input files, relative to the folder that it was submitted from. They say whose an output is."""
    pipeline: str
    pipelines: dict[str, Any]
    """For each kind of leaf, its pipeline file's content with the prompts written in.

    That is `blocks`, each with a `name` and a `type`, `datamixing`, and `input` and `output` where the
    file declares something other than the default.
    """
    leaves: tuple[Leaf, ...]
    sources: tuple[Source, ...] = ()
    sensitive: tuple[Sensitive, ...] = ()
    """Its credentials are masked, and with `redact` the rest too."""
    redact: bool = False
    columns: tuple[str, ...] = ()
    """A dataset's columns, in order."""
    arrow_schema: str = ""
    """A dataset's column types where its file states them: a serialized Arrow schema, in base64."""
    seed: int = 0
    quotas: tuple[Quota, ...] = ()
    questions_per_span: int = 1
    model: str | None = None
    """The name or fingerprint that a worker's model must have."""
    any_model: bool = False
    deterministic: bool = False
    outside: bool = False
    """It is someone else's dataset, mixed in by a recipe."""
    abilities: tuple[str, ...] = ("generate",)
    """What the run's own model must be able to do."""
    embedding_model: str | None = None
    """For the collector, which finds paraphrases with it."""
    vision_model: str | None = None
    brief: str = ""
    style: Style = Style()
    captions: dict[str, str] = Field(default_factory=dict)
    """Only in an output folder: what the vision model read, by a hash of its name and the picture."""

    def stage_models(self) -> tuple[str, ...]:
        """Those that have a part of their own in the run, and so must not take the rest unless `model` names them."""
        named = {block.get("model") for content in self.pipelines.values() for block in content.get("blocks", ())}
        return tuple(sorted(filter(None, {*named, self.vision_model})))

    def leaf(self, name: str) -> Leaf:
        return next(leaf for leaf in self.leaves if leaf.name == name)
