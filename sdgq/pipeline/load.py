"""Reading pipeline files. Prompts are written into what is read, so that it can travel with the run."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sdgq.errors import InputError, Problem
from sdgq.files.text import read_text
from sdgq.files.yaml import Mapping, load_yaml
from sdgq.pipeline.model import PIPELINE_FORMAT, Pipeline, Stage
from sdgq.pipeline.rows import column_aliases

log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parent.parent
# In a wheel they are inside the package; in a checkout, beside it.
BUILT_IN = next(folder for folder in (_PACKAGE / "pipelines", _PACKAGE.parent / "pipelines") if folder.is_dir())
FILE_NAMES = {"knowledge": "knowledge", "freeform_skill": "freeform_skills", "grounded_skill": "grounded_skills"}


class PipelineFile:
    def __init__(self, path: Path, given: Any = None) -> None:
        self.path = path
        given = load_yaml(path, typed=True) if given is None else given
        if not isinstance(given, dict) or not isinstance(given.get("blocks"), list) or not given["blocks"]:
            raise InputError.at(
                path, "is no pipeline. It needs a list of `blocks`, each with `name`, `type` and `config`."
            )
        _check_version(path, given)
        self._lines = [entry.line if isinstance(entry, Mapping) else None for entry in given["blocks"]]
        entries, problems = [], []
        for entry, line in zip(given["blocks"], self._lines, strict=True):
            try:
                entries.append(_with_files(entry, path.parent))
                Stage.model_validate(entries[-1])
            except InputError as error:
                problems += error.problems
            except ValidationError as error:
                problems += [Problem(str(path), line, f"block {entry.get('name')}: {text}") for text in _explain(error)]
            except (TypeError, ValueError, AttributeError):
                problems.append(Problem(str(path), line, "this block is malformed. Compare it with docs/pipelines.md."))
        if problems:
            raise InputError(*problems)
        self.content = {"blocks": entries, "datamixing": given.get("datamixing") or {}}
        self.pipeline = Pipeline.model_validate(self.content)

    def check_columns(self, columns: Iterable[str]) -> list[str]:
        """Follow the columns through the stages, and return the last ones. Refuse a stage that lacks one."""
        have, problems = list(columns), []
        have += column_aliases(self.pipeline.reads(), have)
        for stage, line in zip(self.pipeline.stages, self._lines, strict=True):
            after = stage.columns_after(have)
            missing = (set(stage.block.reads()) - set(have)) | (set(stage.drop_duplicates) - set(after))
            for name in sorted(missing):
                files = [prompt.file for prompt in stage.block.prompts() if name in prompt.variables()]
                where = f"block {stage.name}" + (f", in {files[0]}," if files and files[0] else "")
                message = f"{where} needs `{name}`, and there is no such column. Use one of: {', '.join(have)}."
                problems.append(Problem(str(self.path), line, message))
            have = after
        if problems:
            raise InputError(*problems)
        return have


def find_pipeline(name: str, kind: str) -> PipelineFile:
    """`name` is a built-in pipeline, a folder with a file for each kind of leaf, or one file for all."""
    built_in = sorted(folder.name for folder in BUILT_IN.iterdir() if (folder / "knowledge.yaml").exists())
    path = BUILT_IN / name if name in built_in else Path(name).expanduser()
    if not path.exists():
        raise InputError(f"There is no pipeline {name}. Give a file, a folder, or one of: {', '.join(built_in)}.")
    if path.is_dir():
        if kind not in FILE_NAMES:
            raise InputError.at(name, "is a set of pipelines. With --dataset, give one pipeline file.")
        path /= f"{FILE_NAMES[kind]}.yaml"
    return PipelineFile(path)


def one_prompt(prompt: Path, schema: Path | None) -> PipelineFile:
    """The pipeline that `--prompt` and `--schema` stand for."""
    text = read_text(prompt).strip()
    config: dict[str, Any] = {"output_cols": ["output"], "gen_kwargs": {"max_tokens": 1024}}
    if schema:
        try:
            shape = dict(json.loads(read_text(schema)))
        except (ValueError, TypeError) as error:
            line = getattr(error, "lineno", None)
            raise InputError.at(schema, f"is not a JSON schema ({error}). Write one JSON object.", line) from error
        config |= {"json_schema": shape, "output_cols": list(shape.get("properties") or ["output"])}
        # The model must see the schema too: a constraint alone does not say what the fields mean.
        quoted = json.dumps(json.dumps(shape, ensure_ascii=False), ensure_ascii=False)
        text += "\n\nReply in JSON that fits this schema: {{ " + quoted + " }}"
    config["prompt"] = {"file": prompt.name, "generation": text}
    found = PipelineFile(prompt, {"blocks": [{"name": "prompt", "type": "LLMBlock", "config": config}]})
    if not found.pipeline.reads():
        raise InputError.at(prompt, "names no column, so every row would get the same reply. Add one, as {{ text }}.")
    return found


def _check_version(path: Path, given: dict[str, Any]) -> None:
    version = str(given.get("version", PIPELINE_FORMAT))
    major, _, minor = version.partition(".")
    if not major.isdigit() or int(major) > PIPELINE_FORMAT:
        raise InputError.at(path, f'has version {version}, and this sdgq reads "{PIPELINE_FORMAT}.0". Upgrade sdgq.')
    if minor.strip("0"):
        log.warning("%s: version %s is newer than this sdgq knows. It is read as %s.0.", path, version, major)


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
    return _mapping(path) | {"file": path.name}


def _mapping(path: Path) -> dict[str, Any]:
    content = load_yaml(path, typed=True)
    if not isinstance(content, dict):
        raise InputError.at(path, "must be a YAML mapping of names to text. Compare it with docs/pipelines.md.")
    return content


def _explain(error: ValidationError) -> list[str]:
    texts = []
    for fault in error.errors():
        key = ".".join(map(str, fault["loc"]))
        key = {"prompt": "config_path", "prompt_by_key": "config_paths", "values_by_key": "config_paths"}.get(key, key)
        known = {
            "missing": f"`{key}` is missing. Add it.",
            "extra_forbidden": f"`{key}` is unknown. Remove or respell it.",
        }
        message = fault["msg"].removeprefix("Value error, ")
        texts.append(known.get(fault["type"]) or (f"`{key}`: {message}." if key else f"{message}."))
    return texts
