"""The diagrams of slides and Word files. Their lines say what belongs to what, and anydoc reports only their text."""

from collections import defaultdict

from lxml import etree

from sdgq.producer.documents.archives import Element

INDENT = "\ufdd3"
"""A noncharacter. A point's text starts with one for each point that it is under."""


def outline_smartart(model: Element) -> None:
    """Puts each point after the one that it is under, and marks how deep it is."""
    points = {point.get("modelId"): point for point in model.iterfind("{*}ptLst/{*}pt")}
    links = (link for link in model.iterfind("{*}cxnLst/{*}cxn") if link.get("type", "parOf") == "parOf")
    under = defaultdict(list)
    for link in sorted(links, key=lambda link: int(link.get("srcOrd", "0"))):
        under[link.get("srcId")].append(link.get("destId"))

    def place(name: str | None, depth: int) -> None:
        if (point := points.pop(name, None)) is None:
            return
        model.findall("{*}ptLst")[0].append(point)
        texts = [text for text in point.iterfind(".//{*}r/{*}t") if text.text and text.text.strip()]
        for text in texts[:1]:
            text.text = f"{INDENT * depth}{text.text}"
        for child in under[name]:
            place(child, depth + bool(texts))

    for name in [name for name, point in points.items() if point.get("type") == "doc"]:
        place(name, 0)


def spell_out_arrows(slide: Element) -> None:
    """Each connector between two shapes with text becomes a line of text, such as "Draft → Review"."""
    texts = {
        shape_id.get("id"): " ".join(
            "".join(map(str, line.itertext("{*}t"))) for line in shape.iterfind("{*}txBody/{*}p")
        )
        for shape in slide.iter("{*}sp")
        for shape_id in shape.iterfind("{*}nvSpPr/{*}cNvPr")
    }
    for connector in list(slide.iter("{*}cxnSp")):
        ends = [texts.get(end.get("id"), "").strip() for end in connector.iter("{*}stCxn", "{*}endCxn")]
        if len(ends) == 2 and all(ends):
            backward, forward = (_has_arrow(connector, end) for end in ("headEnd", "tailEnd"))
            sign = "↔" if backward and forward else "→" if backward or forward else "—"
            _write(connector, f" {sign} ".join(ends[::-1] if backward and not forward else ends))


def _has_arrow(connector: Element, end: str) -> bool:
    return any(head.get("type", "none") != "none" for head in connector.iter("{*}" + end))


def _write(connector: Element, text: str) -> None:
    """Makes it a shape with this text."""
    slides = connector.tag.removesuffix("cxnSp")
    drawing = next(connector.iter("{*}stCxn")).tag.removesuffix("stCxn")
    connector.clear()
    connector.tag = f"{slides}sp"
    inner = connector
    for tag in (f"{slides}txBody", f"{drawing}p", f"{drawing}r", f"{drawing}t"):
        inner = etree.SubElement(inner, tag)
    inner.text = text
