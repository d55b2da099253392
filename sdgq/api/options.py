"""Sorting keyword options, which are the command line's, out to the parts that they are for."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sdgq.api.order import SubmitOptions
from sdgq.collector.options import CollectOptions
from sdgq.errors import InputError
from sdgq.worker.settings import Settings

DEFAULT_MODEL = "Qwen/Qwen3-4B-GGUF:Q4_K_M"


def submit_options(given: dict[str, Any]) -> SubmitOptions:
    picked = _pick(given, {field.name for field in fields(SubmitOptions)})
    picked |= {name: [picked[name]] for name in ("only", "skip") if isinstance(picked.get(name), str)}
    return SubmitOptions(**picked)


def worker_settings(given: dict[str, Any]) -> Settings:
    picked = _pick(given, set(Settings.model_fields))
    if "endpoint_url" in picked and "model" not in picked:
        raise InputError("--endpoint-url needs --model: the name under which the server has the model.")
    try:
        return Settings.model_validate({"model": DEFAULT_MODEL} | picked)
    except ValidationError as error:
        raise InputError(*(f"{fault['loc'][0]}: {fault['msg']}." for fault in error.errors())) from None


def collect_options(given: dict[str, Any]) -> CollectOptions:
    picked = _pick(given, {field.name for field in fields(CollectOptions)})
    picked.update({name: Path(picked[name]) for name in picked.keys() & {"recipe", "exclude", "decontaminate"}})
    return CollectOptions(**picked)


def _pick(given: dict[str, Any], names: set[str]) -> dict[str, Any]:
    if given.get("dataset") and given.get("vision_model") and not given.get("model"):
        given = given | {"model": given["vision_model"]}  # Such a run has no use for a second model.
    chosen = {name: value for name, value in given.items() if name in names and value is not None}
    return {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in chosen.items()}
