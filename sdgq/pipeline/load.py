"""Reading pipeline files. Prompts are written into what is read, so that it can travel with the run."""

import copy
import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from pydantic import ValidationError

from sdgq.errors import InputError, Problem
from sdgq.files.text import printable, read_text
from sdgq.files.yaml import YamlMapping, load_yaml, problems_in
from sdgq.paths import BUILT_IN
from sdgq.pipeline.model import Pipeline, Stage
from sdgq.pipeline.schemas import fields_of
from sdgq.row_types import row_type

log = logging.getLogger(__name__)

PIPELINE_FORMAT = 2
_SKILL_ROWS = 30
FILE_NAMES = {
    "knowledge": "knowledge",
    "freeform_skill": "freeform_skills",
    "grounded_skill": "grounded_skills",
    "dataset": "dataset",
}


def build(content: dict[str, Any], kind: str) -> Pipeline:
    """The pipeline for a kind of leaf, from a file's content or a run's copy of it."""
    return Pipeline.model_validate(_default_declaration(content["blocks"], kind) | content)


def _default_declaration(blocks: list[dict[str, Any]], kind: str) -> dict[str, Any]:
    """The input and the output of a pipeline that states none, as a version 1.0 pipeline cannot."""
    types = [block["type"] for block in blocks]
    source = {"dataset": "rows", "knowledge": "chunks"}.get(kind, "seeds")
    rows = {"rows": _SKILL_ROWS} if types[0] == "DrawBlock" else {}
    return {"input": {"from": source, **rows}, "output": {"type": "table" if kind == "dataset" else "chat"}}


class PipelineFile:
    def __init__(self, path: Path, kind: str, given: Any = None) -> None:
        self.path = path
        given = load_yaml(path, typed=True) if given is None else given
        if not isinstance(given, dict) or not isinstance(given.get("blocks"), list) or not given["blocks"]:
            raise InputError.at(
                path, "is no pipeline. It needs a list of `blocks`, each with `name`, `type` and `config`."
            )
        declared = _declaration(path, given)
        self._lines = [entry.line if isinstance(entry, YamlMapping) else None for entry in given["blocks"]]
        entries, problems = [], []
        for entry, line in zip(given["blocks"], self._lines, strict=True):
            try:
                entries.append(_with_files(entry, path.parent))
                Stage.model_validate(entries[-1])
            except InputError as error:
                problems += error.problems
            except ValidationError as error:
                problems += problems_in(path, entry, error, f"block {entry.get('name')}: ")
            except (TypeError, ValueError, AttributeError):
                problems.append(Problem(str(path), line, "this block is malformed. Compare it with docs/pipelines.md."))
        if problems:
            raise InputError(*problems)
        self.content: dict[str, Any] = {"blocks": entries, "datamixing": given.get("datamixing") or {}}
        # The run's id is a hash of the content, so saying what would be filled in anyway must not change it.
        default = _default_declaration(entries, kind)
        self.content |= {key: value for key, value in declared.items() if value != default[key]}
        try:
            self.pipeline = build(self.content, kind)
        except ValidationError as error:
            raise InputError(*problems_in(path, given, error)) from None

    def lacks(self, columns: Iterable[str]) -> list[Problem]:
        """Follow the columns through the stages to the output, and say where one is missing."""
        have, output, problems = list(columns), self.pipeline.output, []

        def note(where: str, name: str, line: int | None = None) -> None:
            message = f"{where} needs `{name}`, and there is no such column. Use one of: {', '.join(have)}."
            problems.append(Problem(str(self.path), line, message))

        for stage, line in zip(self.pipeline.stages, self._lines, strict=True):
            after = stage.columns_after(have)
            for name in sorted((set(stage.block.reads()) - set(have)) | (set(stage.drop_duplicates) - set(after))):
                files = [prompt.file for prompt in stage.block.prompts() if name in prompt.variables()]
                note(f"block {stage.name}" + (f", in {files[0]}," if files and files[0] else ""), name, line)
            have = after
        needed = [output.columns.get(name, name) for name in row_type(output.type).needs([*have, *output.columns])]
        for name in dict.fromkeys([*needed, *(output.keep or ())]):
            if name not in have:
                note(f"the {output.type} output", name)
        return problems


def find_pipeline(name: str, kind: str) -> PipelineFile:
    """`name` is a built-in pipeline, a folder with a file for each kind of leaf, or one file for all."""
    built_in = sorted(folder.name for folder in BUILT_IN.iterdir() if folder.is_dir())
    path = BUILT_IN / name if name in built_in else Path(name).expanduser()
    if not path.exists():
        raise InputError(f"There is no pipeline {name}. Give a file, a folder, or one of: {', '.join(built_in)}.")
    if path.is_dir():
        path /= f"{FILE_NAMES[kind]}.yaml"
        if kind == "dataset" and not path.exists():
            raise InputError.at(name, "is a set of pipelines. With --dataset, give one pipeline file.")
        if name in built_in and not path.exists():
            raise InputError(f"The pipeline {name} cannot take a {kind.replace('_', ' ')} file. Use grounded for it.")
    return PipelineFile(path, kind)


def reads_a_file(name: str) -> bool:
    """Whether the pipeline's input is one table or file of tools, and not documents."""
    try:
        declared = find_pipeline(name, "dataset").content.get("input", {})
    except InputError:
        return False
    return declared.get("from") in ("rows", "tools")


def one_prompt(prompt: Path, text: str, schema: Path | None, has_source: bool = True) -> PipelineFile:
    """The pipeline that `--prompt` and `--schema` stand for. `text` is what the prompt's file holds."""
    config: dict[str, Any] = {"output_cols": ["output"], "gen_kwargs": {"max_tokens": 1024}}
    if schema:
        try:
            shape = dict(json.loads(read_text(schema)))
            Draft202012Validator.check_schema(shape)
            fields = fields_of(shape)
        except SchemaError as error:
            raise InputError.at(schema, f"is not valid at {error.json_path}: {error.message}. Mend it.") from error
        except (ValueError, TypeError, AttributeError) as error:
            line = getattr(error, "lineno", None)
            raise InputError.at(schema, f"is not a JSON schema ({error}). Write one JSON object.", line) from error
        config |= {"json_schema": shape, "output_cols": fields or ["output"]}
        # The model must see the schema too: a constraint alone does not say what the fields mean.
        quoted = json.dumps(json.dumps(shape, ensure_ascii=False), ensure_ascii=False)
        text += "\n\nReply in JSON that fits this schema: {{ " + quoted + " }}"
    config["prompt"] = {"file": printable(prompt.name), "generation": text}
    content: dict[str, Any] = {"blocks": [{"name": "prompt", "type": "LLMBlock", "config": config}]}
    if not has_source:  # Only sampling makes one row differ from the next.
        config["gen_kwargs"] |= {"temperature": 1.0, "min_p": 0.02}
        content |= {"version": "2.0", "input": {"from": "variations"}, "output": {"type": "varied"}}
    return PipelineFile(prompt, "dataset", content)


def about_images(file: PipelineFile, columns: list[str]) -> PipelineFile:
    """A prompt that names no column is about its row's images."""
    if not columns:
        raise InputError.at(
            file.path, "names no column, so every row would get the same reply. Add one, as {{ text }}."
        )
    [block] = copy.deepcopy(file.content["blocks"])
    shown = "".join("{{ row[" + json.dumps(name, ensure_ascii=False) + "] }}" for name in columns)
    block["config"]["prompt"]["generation"] = shown + block["config"]["prompt"]["generation"]
    return PipelineFile(file.path, "dataset", {"blocks": [block]})


def _declaration(path: Path, given: dict[str, Any]) -> dict[str, Any]:
    version = str(given.get("version", 1))
    major, _, minor = version.partition(".")
    if not major.isdigit() or int(major) > PIPELINE_FORMAT:
        raise InputError.at(path, f'has version {version}, and this sdgq reads "{PIPELINE_FORMAT}.0". Upgrade sdgq.')
    if minor.strip("0"):
        log.warning("%s: version %s is newer than this sdgq knows. It is read as %s.0.", path, version, major)
    declared: dict[str, Any] = {key: given[key] for key in ("input", "output") if key in given}
    if declared and int(major) < 2:
        log.warning('%s: `input` and `output` are ignored in a version 1.0 pipeline. Write version: "2.0".', path)
    return declared if int(major) >= 2 else {}


def _with_files(entry: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The block, with the content of the files that it names in place of their paths."""
    config = dict(entry.get("config") or {})
    for key in [key for key in config if key.endswith("config_path")]:
        config[key.replace("config_path", "prompt")] = _prompt(folder / config.pop(key))
    paths = config.pop("config_paths", None)
    if paths and "column_name" in config:
        ending = f"_{post_fix}" if (post_fix := config.pop("post_fix", "")) else ""
        files = {Path(name).stem: folder / name for name in paths}
        config["values_by_key"] = {key: _mapping(file.with_stem(key + ending)) for key, file in files.items()}
    elif paths:
        pairs = [(item, "") if isinstance(item, str) else item for item in paths]
        config["prompt_by_key"] = [[_prompt(folder / name), key] for name, key in pairs]
    return {**entry, "config": config}


def _prompt(path: Path) -> dict[str, Any]:
    return _mapping(path) | {"file": printable(path.name)}


def _mapping(path: Path) -> dict[str, Any]:
    content = load_yaml(path, typed=True)
    if not isinstance(content, dict):
        raise InputError.at(path, "must be a YAML mapping of names to text. Compare it with docs/pipelines.md.")
    return content
