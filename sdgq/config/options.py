"""Every option, declared once. A command takes one of these classes. Their docstrings are the headings of `--help`."""

# ruff: noqa: RUF009 (`option` makes a field)

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from sdgq.config.amounts import BUDGET, PRICE
from sdgq.config.fields import COUNT, FILE, NAME_OR_FILE, PATH, POSITIVE, TEXT, Integer, choice, flag, option

DEFAULT_MODEL = "Qwen/Qwen3-4B-GGUF:Q4_K_M"
DEFAULT_STUDENT = "HuggingFaceTB/SmolLM2-135M-Instruct"
FORMATS = ("messages", "openai", "alpaca", "sharegpt", "raft", "instructlab", "mlx")
JSONL_FORMATS = ("openai", "instructlab", "mlx")
FILE_TYPES = ("parquet", "jsonl", "csv")
SPLIT_BY = ("chunk", "document", "question")

_MODEL = "A GGUF file, a Hub org/repo[:quant], or the endpoint's name for it."
_PIPELINES = "grounded (the default), assistant, preference, retrieval, reasoning, tools, simple, full, or your own."
_CONFIG = "The project file. Default: sdgq.yaml, if it is here."
_DETERMINISTIC = "The same data files, byte for byte, however the work is spread."
_EMBEDDING = "Find paraphrases, and hard negatives, by meaning, with this model."
_EXAM = "Write N questions for scoring, apart from the training rows."


@dataclass(frozen=True)
class ReadOptions:
    """Reading the input."""

    inputs: Sequence[str | Path] = option(
        "INPUT", FILE, "Documents or folders of them, a taxonomy, or a pipeline file.", (), is_argument=True
    )
    config: str | None = option("FILE", FILE, _CONFIG, is_main=True)
    only: Sequence[str] = option("GLOB", TEXT, "Of a folder, read only the files that match. Repeat it for more.", ())
    skip: Sequence[str] = option("GLOB", TEXT, "Leave out the files that match. Repeat it for more.", ())
    documents: str | None = option("DIR", FILE, "Read a knowledge file's documents here, not from its repository.")
    taxonomy_base: str | None = option("REF", TEXT, "Use only the qna.yaml files that changed since this git revision.")
    chunk_tokens: int = option("N", COUNT, "The size of a chunk, in estimated tokens.", 500)
    keep_secrets: bool = flag("Do not mask the API keys, passwords and private keys in the input.")
    redact: bool = flag("Mask e-mail addresses and phone numbers too.")


@dataclass(frozen=True)
class InputOptions(ReadOptions):
    """Rows from a table, or from no source."""

    pipeline: str | None = option("NAME|PATH", NAME_OR_FILE, _PIPELINES, is_main=True)
    brief: str | None = option("FILE", FILE, "Who asks, what types of question, and in what tone.", is_main=True)
    rows: int | None = option("N", COUNT, "Stop at N accepted rows. Default: cover the source once.", is_main=True)
    dataset: str | None = option("FILE", NAME_OR_FILE, "Rows for --prompt or a pipeline: a file, a folder or a Hub id.")
    prompt: str | None = option("FILE", FILE, "One prompt for each row of --dataset. It names columns as {{ text }}.")
    schema: str | None = option("FILE", FILE, "A JSON schema for the replies to --prompt. Its fields become columns.")
    vary: str | None = option("FILE", FILE, "The values of --prompt's variables, for --rows rows from no source.")
    limit: int | None = option("N", COUNT, "Use only the first N rows of --dataset.")

    @property
    def has_no_source(self) -> bool:
        return bool(self.vary or (self.prompt and self.rows and not (self.dataset or self.inputs)))

    def files(self) -> list[str]:
        """All the files and folders that the run reads."""
        given = (*self.inputs, self.dataset, self.prompt, self.vary, self.schema, self.brief, self.documents)
        return [str(path) for path in given if path]


@dataclass(frozen=True)
class PlanOptions(InputOptions):
    """Making the rows."""

    about: str = option("TEXT", TEXT, "What the documents are about, for questions to name. Default: their titles.", "")
    answers: str | None = choice(
        ("generate", "quote"), "The teacher's own answer, or the evidence. Default: a local teacher under 2.5B quotes."
    )
    questions_per_span: int = option("N", COUNT, "Different questions about each fact.", 1)
    mcq: bool = flag("Also make a multiple-choice question of each knowledge row.")
    model: str | None = option("M", NAME_OR_FILE, "Only workers with this model may take the run.", is_main=True)
    any_model: bool = flag("Let workers with different models share the run.")
    vision_model: str | None = option("M", NAME_OR_FILE, "Read scanned pages, image files and figures with this model.")
    embedding_model: str | None = option("M", NAME_OR_FILE, _EMBEDDING)
    seed: int = option("N", click.INT, "Another seed is another run, with other rows.", 0)
    deterministic: bool = flag(_DETERMINISTIC)
    name: str = option("NAME", TEXT, "A name to use in place of the run's id.", "")


@dataclass(frozen=True)
class DatasetOptions:
    """Writing the dataset."""

    output: Path = option(
        "DIR|FILE",
        PATH,
        "The folder to write, or one .jsonl, .json, .csv or .parquet file.",
        Path("sdgq-output"),
        flags="-o --output",
        is_main=True,
    )
    format: str = choice(FORMATS, "The shape of a row.", FORMATS[0])
    file_type: str | None = choice(FILE_TYPES, "Default: parquet, or jsonl if the format needs it.")
    system_prompt: str | None = option("TEXT", TEXT, "A system turn for every row.")
    test_size: float | None = option("X", click.FLOAT, "The share to hold out. Default: none, or an earlier output's.")
    split_by: str | None = choice(SPLIT_BY, "What stays on one side. Default: chunk, or an earlier output's.")
    exclude: Path | None = option("FILE", PATH, "Leave out the rows and spans whose ids, from the report, are in FILE.")
    decontaminate: Path | None = option("FILE", PATH, "Leave out the rows that overlap this evaluation set.")
    embedding_model: str | None = option("M", NAME_OR_FILE, _EMBEDDING)
    recipe: Path | None = option("FILE", PATH, "Mix runs, their inputs and outside datasets as this file says.")
    partial: bool = flag("Write what an unfinished run has so far.")
    overwrite: bool = flag("Replace what sdgq did not write from the same inputs, at --output or on the Hub.")
    push_to_hub: str | None = option("REPO", TEXT, "Upload the dataset and its card, privately.")
    public: bool = flag("Make the upload public.")
    push_text: bool = flag("Also upload text/, which holds the documents' own text.")

    @property
    def extension(self) -> str:
        return self.file_type or ("jsonl" if self.format in JSONL_FORMATS else "parquet")


@dataclass(frozen=True)
class TeacherOptions:
    """Running the model."""

    endpoint_url: str | None = option(
        "URL", TEXT, "An OpenAI-compatible server that has the model. Its key goes in SDGQ_ENDPOINT_KEY.", is_main=True
    )
    concurrency: int | None = option("N", COUNT, "Requests in flight in each worker. Default: what fits.")
    threads: int | None = option("N", COUNT, "Threads for each worker. Default: its share of the physical cores.")
    ctx: int | None = option("N", Integer(min=32), "The most tokens in a prompt and its reply. Default: 4096.")
    gpu_layers: int | None = option("N", click.INT, "Layers on the GPU. Default, or -1: as many as fit.")
    mmproj: str | None = option("FILE", FILE, "A vision model's projector. Default: the one beside the model.")
    flash_attention: bool | None = flag("Whether llama.cpp uses it. Default: on a CPU, yes.", None)
    kv_type: str | None = choice(("f16", "bf16"), "The type of the KV cache. Default: f16.")
    repack: bool | None = flag("Rearrange the weights as they load. Default: where that is faster.", None)
    deterministic: bool = flag(_DETERMINISTIC)
    timeout: float = option(
        "SECONDS", POSITIVE, "How long the endpoint may be silent; a reply may take 5 times that.", 600
    )
    tls_ca: str | None = option("FILE", FILE, "The endpoint's private CA.")
    tls_client_cert: str | None = option("FILE", FILE, "A client certificate for the endpoint.")
    tls_client_key: str | None = option("FILE", FILE, "Its key, if that is a file of its own.")
    cache_days: float = option("N", POSITIVE, "How long a cached reply is kept after its last use.", 30)


@dataclass(frozen=True)
class RedisOptions:
    """The queue."""

    redis_url: str | None = option("URL", TEXT, "The Redis to use, also from SDGQ_REDIS_URL. Default: a local one.")


@dataclass(frozen=True)
class FleetOptions(TeacherOptions, RedisOptions):
    """The queue."""

    workers: int | None = option(
        "N", COUNT, "Supervise N worker processes, which divide the cores.", flags="--workers --num-servers"
    )


@dataclass(frozen=True)
class WorkerOptions(FleetOptions):
    """Running the model."""

    model: str | None = option("M", NAME_OR_FILE, _MODEL, is_main=True)


@dataclass(frozen=True)
class SubmitOptions(PlanOptions, RedisOptions):
    """Making the rows."""

    budget: str | None = option(
        "N", BUDGET, "Stop after so many tokens (500000, 2M) or so much time (45min, 2h).", is_main=True
    )


@dataclass(frozen=True)
class RunOptions(SubmitOptions, DatasetOptions, WorkerOptions):
    """Making the rows."""

    model: str | None = option("M", NAME_OR_FILE, f"{_MODEL} Default: {DEFAULT_MODEL}.", is_main=True)
    price: str | None = option("IN/OUT", PRICE, "What a million tokens in and out cost, as in 0.15/0.60.")
    exam: int | None = option("N", COUNT, _EXAM)


@dataclass(frozen=True)
class CollectOptions(DatasetOptions, RedisOptions):
    """Writing the dataset."""

    runs: Sequence[str | Path] = option(
        "RUN", FILE, "Ids, names or earlier output folders. Default: the last run from here.", (), is_argument=True
    )
    config: str | None = option("FILE", FILE, _CONFIG)
    wait: bool = flag("Wait for unfinished runs.")


@dataclass(frozen=True)
class EvalOptions(FleetOptions):
    """Scoring."""

    source: str = option(
        "DIR|FILE",
        FILE,
        "An output folder with an exam or a test split, or a file with `question` and `answer`.",
        is_argument=True,
    )
    model: Sequence[str] = option(
        "M", NAME_OR_FILE, "A model to score. Repeat it, with the base first.", (), is_main=True
    )
    lora: Sequence[str] = option("FILE", FILE, "Also score the last model with this GGUF adapter.", (), is_main=True)
    judge: str | None = option(
        "M|none", NAME_OR_FILE, f"The model that scores the replies. Default: {DEFAULT_MODEL}.", is_main=True
    )
    judge_url: str | None = option("URL", TEXT, "An OpenAI-compatible server that has the judge.", is_main=True)
    exam: int | None = option("N", COUNT, f"{_EXAM} The judge writes them.", is_main=True)


@dataclass(frozen=True)
class TrainOptions(RedisOptions):
    """Training."""

    source: str = option("DIR", FILE, "An output folder with chat, text or preference rows.", is_argument=True)
    base: str = option("M", NAME_OR_FILE, "The student: a Hub org/repo, or a folder.", DEFAULT_STUDENT, is_main=True)
    output: Path = option("DIR", PATH, "The folder to write.", Path("model"), flags="-o --output", is_main=True)
    judge: str | None = option("M|none", NAME_OR_FILE, "The model that scores the replies. Default: the teacher.")
    judge_url: str | None = option("URL", TEXT, "An OpenAI-compatible server that has the judge.")
    seed: int = option("N", Integer(0, 2**32 - 1), "Another seed trains on other exercises, in another order.", 0)
    overwrite: bool = flag("Replace what sdgq did not write from the same dataset and base.")
