"""Rewrites an Office file so that anydoc reports what it would otherwise flatten.

Of a run's style it reports bold, italic, struck and code, with inheritance resolved. Italics mean nothing to us, so
they are removed, and then stand for raised text: flattened, 10 and a raised 8 are 108. Lowered text is italic and
struck. Hidden and struck text is only struck, wherever it stands.
"""

import io
import re
import zipfile
from dataclasses import dataclass, field
from decimal import Decimal

import anydoc
from lxml import etree

from sdgq.producer.documents.archives import Element, open_archive, parse_xml
from sdgq.producer.documents.diagrams import outline_smartart, spell_out_arrows
from sdgq.producer.documents.rtf import prepare_rtf
from sdgq.producer.documents.symbols import from_font, is_shifted, symbol_font
from sdgq.producer.documents.workbook import prepare_workbook
from sdgq.text.blocks import Skipped

_PICTURE = re.compile(r"(media|Pictures)/")
_ASIDE = re.compile(r"word/(header|footer|comments)\d*\.xml")
_ODF = "{urn:oasis:names:tc:opendocument:xmlns:"
_FLOAT_NOISE = re.compile(r"-?\d+\.\d{12,}")
_OFF = ("0", "false", "off")


@dataclass
class Prepared:
    data: bytes = b""
    title: str = ""
    skipped: list[Skipped] = field(default_factory=list)


def tag_of(style: anydoc.Style, is_after_struck: bool) -> str:
    if style.strike:
        return "sub" if style.italic and not is_after_struck else "del"
    return "sup" if style.italic else "code" if style.code else "b" if style.bold else ""


def prepare(data: bytes, kind: str) -> Prepared:
    if kind == "rtf":
        data, skipped = prepare_rtf(data)
        return Prepared(data, skipped=skipped)
    prepared, archive = Prepared(), open_archive(data)
    # Pictures are not read, and are most of a file.
    files = {name: b"" if _PICTURE.search(name) else archive.read(name) for name in archive.namelist()}
    parts = {name: parse_xml(data) for name, data in files.items() if data and name.endswith((".xml", ".rels"))}
    if kind == "xlsx":
        prepared.title, prepared.skipped = prepare_workbook(parts)
    else:
        for name, root in parts.items():
            {"docx": _word, "odt": _open_document, "pptx": _slide}[kind](root, name, prepared)
            if root.tag.endswith("}dataModel"):
                outline_smartart(root)
            elif root.tag.endswith("}chartSpace"):
                _round_values(root)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as rewritten:
        for name, content in files.items():
            rewritten.writestr(name, etree.tostring(parts[name], encoding="utf-8") if name in parts else content)
    prepared.data = buffer.getvalue()
    return prepared


def _word(root: Element, name: str, prepared: Prepared) -> None:
    w = root.tag[: root.tag.find("}") + 1]
    if aside := _ASIDE.fullmatch(name):
        prepared.skipped.append(Skipped(_text(root, w), "comment" if aside[1] == "comments" else "running header"))
    for removed in list(root.iter(f"{w}del", f"{w}moveFrom")):
        prepared.skipped.append(Skipped(_text(removed, w), "struck text"))
    for title in root.iterfind(f".//{w}pStyle[@{w}val='Title']/../.."):
        prepared.title = prepared.title or _text(title, w)
    for properties in list(root.iter(f"{w}rPr")):
        _word_run(properties, w)
    for sign in list(root.iter(f"{w}noBreakHyphen", f"{w}sym")):
        code = sign.get(f"{w}char")
        sign.text = from_font(chr(int(code, 16)), sign.get(f"{w}font", "")) if code else "-"
        sign.tag = f"{w}t"


def _word_run(properties: Element, w: str) -> None:
    def value(name: str, attribute: str = "val") -> str | None:
        found = properties.find(w + name)
        return None if found is None else found.get(w + attribute, "on")

    run, position = properties.getparent(), value("vertAlign")
    if symbol_font(font := value("rFonts", "ascii") or "") and run is not None:
        for text in run.iterfind(f"{w}t"):
            text.text = from_font(text.text or "", font)
    is_gone = any(value(name) not in (None, *_OFF) for name in ("vanish", "strike", "dstrike"))
    etree.strip_elements(properties, f"{w}i", f"{w}iCs")
    if position in ("superscript", "subscript") and not is_gone:
        etree.SubElement(properties, f"{w}i")
    if is_gone or position == "subscript":
        etree.strip_elements(properties, f"{w}strike", f"{w}dstrike")
        etree.SubElement(properties, f"{w}strike")


def _open_document(root: Element, name: str, prepared: Prepared) -> None:
    italic, struck = f"{_ODF}xsl-fo-compatible:1.0}}font-style", f"{_ODF}style:1.0}}text-line-through-style"
    for properties in root.iter("{*}text-properties"):
        position = properties.get(f"{_ODF}style:1.0}}text-position", "0")
        properties.attrib.pop(italic, "")
        is_gone = properties.get(struck, "none") != "none" or properties.get(f"{_ODF}text:1.0}}display") == "none"
        if not (is_gone or position.startswith("0")):
            properties.set(italic, "italic")
        if is_gone or position.startswith(("sub", "-")):
            properties.set(struck, "solid")
        if symbol_font(font := properties.get(f"{_ODF}style:1.0}}font-name", "")):
            style = next(properties.iterancestors()).get(f"{_ODF}style:1.0}}name")
            for span in root.iter("{*}span"):
                if span.get(f"{_ODF}text:1.0}}style-name") == style:
                    span.text = from_font(span.text or "", font)
    for tag, reason in (("annotation", "comment"), ("deletion", "struck text"), ("master-page", "running header")):
        prepared.skipped += (Skipped(_text(element, "{*}", "p"), reason) for element in root.iter("{*}" + tag))


def _slide(root: Element, name: str, prepared: Prepared) -> None:
    if root.get("show") in _OFF:
        prepared.skipped.append(Skipped(_text(root, "{*}"), "hidden text"))
        etree.strip_elements(root, "{*}sp", "{*}graphicFrame")
    if name.startswith("ppt/comments/"):
        prepared.skipped += (Skipped(_text(comment, "{*}"), "comment") for comment in root.iter("{*}cm"))
    for font in root.iter("{*}latin", "{*}sym"):
        for text in font.iterfind("../../{*}t") if symbol_font(face := font.get("typeface", "")) else ():
            # The font for signs is only for those that have its codes.
            is_all = font.tag.endswith("latin")
            text.text = "".join(from_font(one, face) if is_all or is_shifted(one) else one for one in text.text or "")
    spell_out_arrows(root)
    for properties in root.iter("{*}rPr", "{*}defRPr"):
        baseline = properties.get("baseline", "0") if properties.get("strike", "noStrike") == "noStrike" else "0"
        properties.set("i", "0" if baseline.startswith("0") else "1")
        if baseline.startswith("-"):
            properties.set("strike", "sngStrike")


def _round_values(chart: Element) -> None:
    """A chart stores 4.4 as 4.4000000000000004."""
    for value in chart.iter("{*}v"):
        if _FLOAT_NOISE.fullmatch(text := value.text or ""):
            value.text = f"{Decimal(f'{float(text):.15g}'):f}"


def _text(element: Element, namespace: str, tag: str = "p") -> str:
    paragraphs = list(element.iter(namespace + tag)) or [element]
    return " ".join("".join(map(str, paragraph.itertext())) for paragraph in paragraphs)
