"""The recipe file: which rows go into a mix, and how many of each. InstructLab's recipes are a subset."""

from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import ConfigDict, Field, ValidationError, model_validator

from sdgq.errors import InputError
from sdgq.files.yaml import YamlMapping, load_yaml, problems_in
from sdgq.records import Record

VERSION = 1
MAX_ROWS = 100_000_000
_Name = Annotated[str, Field(min_length=1)] | None
_Count = Annotated[int, Field(ge=0, le=MAX_ROWS, strict=True)] | None
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)] | None


class RecipePart(Record):
    """With neither `run` nor `path`, its rows come from the runs on the command line."""

    model_config = ConfigDict(extra="forbid")

    run: _Name = None
    path: _Name = None
    leaf: _Name = None
    weight: _Amount = None
    count: _Count = None
    sampling_size: _Count | _Amount = None
    line: int = Field(exclude=True)

    @model_validator(mode="after")
    def _has_one_amount(self) -> Self:
        if len(self.model_fields_set & {"weight", "count", "sampling_size"}) > 1:
            raise ValueError("has more than one of `weight`, `count` and `sampling_size`. Keep one")
        return self

    @property
    def name(self) -> str:
        return self.leaf or self.path or self.run or "all runs"

    def takes(self, leaf: str) -> bool:
        """`leaf` in a recipe is a leaf's name, or a branch of the taxonomy."""
        return self.leaf is None or f"{leaf}/".startswith(self.leaf.strip("/") + "/")


class Recipe(Record):
    model_config = ConfigDict(extra="forbid")

    path: Path = Field(exclude=True)
    seed: int = 0
    rows: _Count = None
    """The size of the training split, which the weighted parts fill."""
    parts: tuple[RecipePart, ...] = Field(alias="datasets")

    def dump(self, runs: list[list[str]]) -> str:
        """The file's text, with each part taking its runs from the folder that the file is in."""
        top = self.model_dump(mode="json", by_alias=True, exclude_none=True)
        here = zip(top["datasets"], ({"run": " ".join(own), "path": "."} for own in runs), strict=True)
        top["datasets"] = [source | part | source for part, source in here]
        return yaml.safe_dump({"version": VERSION, **top}, sort_keys=False, allow_unicode=True)


def read(path: Path) -> Recipe:
    top = load_yaml(path, typed=True)
    if not isinstance(top, YamlMapping) or not isinstance(top.get("datasets"), list) or not top["datasets"]:
        raise InputError.at(path, "has no `datasets`. List under it each `run`, `leaf` or `path` to mix.")
    if (version := top.pop("version", None)) not in (None, VERSION, str(VERSION)):
        raise InputError.at(
            path, f"has version {version}, and this sdgq reads {VERSION}. Upgrade sdgq.", top.line_of("version")
        )
    top.pop("metadata", None)
    parts = list(map(_as_typed, top["datasets"], load_yaml(path)["datasets"]))
    try:
        recipe = Recipe.model_validate(top | {"path": path, "datasets": parts})
    except ValidationError as error:
        raise InputError(*problems_in(path, top, error)) from None
    if recipe.rows and not any(part.weight for part in recipe.parts):
        raise InputError.at(path, "has `rows` but no `weight`. Add weights, or remove it.", top.line_of("rows"))
    return recipe


def _as_typed(part: Any, text: Any) -> Any:
    """Names are taken as typed: the run 123e4567 is no number."""
    if not isinstance(part, YamlMapping):
        return part
    return part | {key: text[key] or "" for key in text.keys() & {"run", "path", "leaf"}} | {"line": part.line}
