"""Reads a taxonomy file's keys, forgiving what has only one meaning."""

from collections.abc import Sequence
from difflib import get_close_matches

from sdgq.files.yaml import YamlMapping
from sdgq.producer.report import Report


def known_keys(mapping: YamlMapping, known: Sequence[str], report: Report) -> YamlMapping:
    """The mapping under the keys' proper spellings, so that `Seed examples` is read. Others get a warning."""
    result = YamlMapping(mapping.line)
    for key, value in mapping.items():
        name = key.strip().lower().replace("-", "_").replace(" ", "_")
        if name in known and name not in result:
            result[name], result.lines[name] = value, mapping.line_of(key)
        else:
            close = get_close_matches(name, known, n=1)
            hint = f"Did you mean `{close[0]}`?" if close else f"The keys here are {', '.join(known)}."
            report.warn(f"`{key}` is ignored. {hint}", mapping.line_of(key))
    return result


def text_of(mapping: YamlMapping, key: str, report: Report, *, required: bool = False) -> str:
    value = mapping.get(key)
    if not isinstance(value, str | None):
        remedy = f"Put it in quotes, or start it with `{key}: |` and indent it on the next line."
        report.error(f"`{key}` is read as a list or a mapping, not as text. {remedy}", mapping.line_of(key))
        return ""
    text = "\n".join(line.rstrip() for line in (value or "").strip().split("\n"))
    if required and not text:
        report.error(f"`{key}` is missing or empty. Add its text, or remove the example.", mapping.line_of(key))
    return text


def mappings_of(mapping: YamlMapping, key: str, report: Report) -> list[YamlMapping]:
    """A list of mappings. One mapping with no dash before it is a list of one."""
    value = mapping.get(key)
    items = [item for item in (value if isinstance(value, list) else [value]) if item is not None]
    if not items:
        report.error(f"`{key}` is missing or empty. Add at least one question and answer.", mapping.line_of(key))
    elif not all(isinstance(item, YamlMapping) for item in items):
        remedy = "Start each with `- question:`, and put its `answer:` on the next line."
        report.error(f"`{key}` has an item that is not an example. {remedy}", mapping.line_of(key))
    return [item for item in items if isinstance(item, YamlMapping)]
