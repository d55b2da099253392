"""Of an Excel cell, anydoc reports only the text, and of a hidden one nothing. So the rest is settled here first."""

import posixpath
import re
from collections.abc import Iterator

from sdgq.producer.documents.archives import Element
from sdgq.producer.documents.symbols import from_font, symbol_font
from sdgq.text.blocks import Skipped

_ON = ("1", "true")


def prepare_workbook(parts: dict[str, Element]) -> tuple[str, list[Skipped]]:
    """Returns the name of a lone sheet, unless it is such as Sheet1, and what is left out."""
    skipped = [one for root in parts.values() for run in root.iter("{*}r") for one in _settle(run)]
    strings = [_text(item) for root in parts.values() for item in root.iterfind("{*}si")]
    fonts = [font for root in parts.values() for font in root.iterfind("{*}fonts/{*}font")]
    styles = [style for root in parts.values() for style in root.iterfind("{*}cellXfs/{*}xf")]
    struck_fonts = {str(number) for number, font in enumerate(fonts) if _is_struck(font)}
    struck = {str(number) for number, style in enumerate(styles) if style.get("fontId") in struck_fonts}
    skipped += (
        Skipped(_text(note), "comment") for root in parts.values() for note in root.iterfind("{*}commentList/*")
    )
    sheets = list(_sheets(parts))
    for entry, sheet in sheets:
        skipped += _left_out(sheet, entry.get("state", "visible") != "visible", struck, strings)
    name = sheets[0][0].get("name", "") if len(sheets) == 1 else ""
    return "" if re.fullmatch(r"\w+ ?1", name) else name, skipped


def _sheets(parts: dict[str, Element]) -> Iterator[tuple[Element, Element]]:
    links = {link.get("Id"): link.get("Target", "") for link in parts["xl/_rels/workbook.xml.rels"]}
    for entry in parts["xl/workbook.xml"].iter("{*}sheet"):
        link = next((links.get(str(value), "") for key, value in entry.items() if str(key).endswith("}id")), "")
        if (sheet := parts.get(posixpath.join("xl", link).lstrip("/"))) is not None:
            yield entry, sheet


def _left_out(sheet: Element, is_hidden: bool, struck: set[str], strings: list[str]) -> Iterator[Skipped]:
    columns = [column for column in sheet.iter("{*}col") if column.get("hidden") in _ON]
    hidden = [range(int(column.get("min", "0")), int(column.get("max", "0")) + 1) for column in columns]
    for row in sheet.iter("{*}row"):
        found: dict[str, list[str]] = {"hidden text": [], "struck text": []}
        for cell in row.iterfind("{*}c"):
            if is_hidden or row.get("hidden") in _ON or any(_column(cell) in numbers for numbers in hidden):
                found["hidden text"].append(_value(cell, strings))
            elif cell.get("s") in struck:
                found["struck text"].append(_value(cell, strings))
                row.remove(cell)
        yield from (Skipped(" ".join(values), reason) for reason, values in found.items() if values)


def _settle(run: Element) -> Iterator[Skipped]:
    text, style = run.find("{*}t"), run.find("{*}rPr")
    if text is None or style is None:
        return
    for font in style.iterfind("{*}rFont"):
        if symbol_font(name := font.get("val", "")):
            text.text = from_font(text.text or "", name)
    if _is_struck(style):
        yield Skipped(text.text or "", "struck text")
        text.text = ""
    elif style.find("{*}vertAlign[@val='superscript']") is not None:
        text.text = f"^{text.text or ''}"


def _is_struck(style: Element) -> bool:
    return any(strike.get("val", "1") in _ON for strike in style.iterfind("{*}strike"))


def _column(cell: Element) -> int:
    letters = cell.get("r", "").rstrip("0123456789")
    return sum(int((ord(letter) - ord("A") + 1) * 26**place) for place, letter in enumerate(reversed(letters)))


def _value(cell: Element, strings: list[str]) -> str:
    value = cell.findtext("{*}v") or _text(cell)
    return strings[int(value)] if cell.get("t") == "s" and value else value


def _text(element: Element) -> str:
    return "".join(text.text or "" for text in element.iter("{*}t"))
