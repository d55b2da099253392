"""Writes the chosen rows into a folder: a configuration for each type of row, and a file for each of its splits."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from sdgq.collector.export import instructlab, mcq, writers
from sdgq.collector.export.formats import Formatter
from sdgq.collector.export.schema import Schema, own_schema, users_schema
from sdgq.collector.store import SPLITS, RowRef
from sdgq.config.options import DatasetOptions
from sdgq.errors import InputError
from sdgq.records import Columns
from sdgq.row_types import conversation_type, row_type


@dataclass
class Configuration:
    name: str
    files: dict[str, str]
    """By split."""
    schema: pa.Schema
    warnings: list[str]


def write(draft: Path, output: Path, refs: list[RowRef], options: DatasetOptions) -> list[Configuration]:
    """The first is the default: the conversations, if there are any."""
    types = sorted(set(map(_configuration, refs)), key=lambda name: (not row_type(name).is_conversation, name))
    _check_fit(types, refs, options)
    configurations: list[Configuration] = []
    for name in types:
        own = [ref for ref in refs if _configuration(ref) == name]
        sides = {split: [one for one in own if one.split == split] for split in SPLITS}
        splits = {split: Formatter(members, options.system_prompt) for split, members in sides.items()}
        configurations.append(_write_rows(draft, name if configurations else "default", own[0], splits, options))
        if row_type(name).is_conversation and options.format == "instructlab":
            instructlab.write(draft, splits["train"], splits["test"])
    tasks = instructlab.NODES if options.format == "instructlab" else "mcq"
    configurations[0].warnings += mcq.write(draft / tasks, output / tasks, refs)
    return configurations


def _configuration(ref: RowRef) -> str:
    """Conversations of every type are trained on together."""
    return "chat" if row_type(ref.type).is_conversation else ref.type


def _write_rows(
    draft: Path, name: str, first: RowRef, splits: dict[str, Formatter], options: DatasetOptions
) -> Configuration:
    format = options.format if name == "default" else "messages"

    def varied() -> Iterator[Columns]:
        """A row with no columns of its own is like the first of its leaf."""
        for split in splits.values():
            firsts = {ref.leaf.name: ref for ref in split.refs}.values()
            yield from split.records(format, [*(one for one in split.refs if one.has_columns), *firsts])

    if row_type(first.type).keeps_input:
        stated = users_schema(first.spec.arrow_schema)
    else:
        shape = _shape_of_turns(splits, options.format) if row_type(first.type).is_conversation else ({}, False)
        stated = own_schema(first.provenance.store.score_names, *shape)
    schema, files = Schema(varied(), stated), {}
    for split, rows in splits.items():
        if rows.refs:
            records = rows.records(format, rows.refs)
            records = records if format in ("openai", "mlx") else schema.fitted(records)  # OpenAI takes no null.
            files[split] = f"{'data' if name == 'default' else name}/{split}-00000-of-00001.{options.extension}"
            files[split] = f"{split.removesuffix('ation')}.jsonl" if format == "mlx" else files[split]
            written = writers.write(draft / files[split], records, schema.arrow)
    warnings = [f"No one type fits the column `{column}`, so it was written as text." for column in schema.mixed]
    return Configuration(name, files, written, warnings)


def _shape_of_turns(splits: dict[str, Formatter], format: str) -> tuple[dict[str, bool], bool]:
    """Whether each key of a turn is text, and whether there are tools. An outside dataset may have any."""
    is_text, has_tools = {"role": True, "content": True}, False
    for split in splits.values():
        for ref in (one for one in split.refs if not conversation_type(one.type).is_plain(one.spec)):
            kind = conversation_type(ref.type)
            for key, value in (item for turn in kind.messages(ref, None) for item in turn.items()):
                is_text[key] = is_text.get(key, True) and isinstance(value, str | None)
            has_tools |= bool(kind.tools(ref))
            lost = [name for name in (*is_text, *kind.tools(ref)) if name.startswith("tool")]
            if lost and format not in ("messages", "openai", "raft", "mlx"):
                message = f"has `{lost[0]}`, which --format {format} cannot hold. Use --format messages or openai."
                raise InputError.at(ref.leaf.name, message)
    return is_text, has_tools


def _check_fit(types: list[str], refs: list[RowRef], options: DatasetOptions) -> None:
    users_own = any(row_type(name).keeps_input for name in types)
    if users_own and (len(types) > 1 or len({ref.spec.columns for ref in refs}) > 1):
        raise InputError("A --dataset run mixes only with runs that have the same columns. Collect it alone.")
    check_options(types, options)


def check_options(types: Collection[str], options: DatasetOptions) -> None:
    """Raises for an option that rows of these types cannot heed. A run asks before it makes any."""
    if any(row_type(name).is_conversation for name in types):
        return
    for name in sorted(types):
        kind = row_type(name)
        unfit = {
            "--format": options.format != "messages",
            "--system-prompt": options.system_prompt and not kind.has_turns,
            "--split-by": kind.keeps_input and options.split_by in ("document", "question"),
        }
        for flag in filter(unfit.get, unfit):
            remedy = "Leave it out."
            if kind.keeps_input and flag != "--split-by":
                remedy += " If they have `question` and `answer`, give their data file as a recipe's `path` with it."
            raise InputError(f"{name.capitalize()} rows keep their own columns, so {flag} does not apply. {remedy}")
