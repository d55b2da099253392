"""What a PDF page draws besides its text: rules, pictures and backgrounds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

_RULE_POINTS = 3
_RECTANGLE_SEGMENTS = 5


class Box(NamedTuple):
    """In points, with the text upright and y growing down the page."""

    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)


@dataclass
class Drawing:
    paper: Box
    across: list[Box] = field(default_factory=list)
    """Horizontal rules."""
    down: list[Box] = field(default_factory=list)
    figures: list[Box] = field(default_factory=list)
    dots: list[Box] = field(default_factory=list)
    """Small shapes, which may be the bullets of a list."""
    images: list[Box] = field(default_factory=list)
    painted: list[Box] = field(default_factory=list)
    """Wherever the paper may not be white."""


def upright(x: float, y: float, angle: int) -> tuple[float, float]:
    """Where a point is once the page is turned so that text at this angle is level."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cos + y * sin, x * sin - y * cos


def upright_box(bounds: tuple[float, float, float, float], angle: int) -> Box:
    left, bottom, right, top = bounds
    (x1, y1), (x2, y2) = upright(left, bottom, angle), upright(right, top, angle)
    return Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))


def drawing_of(page: pdfium.PdfPage, angle: int) -> Drawing:
    drawing = Drawing(upright_box(page.get_bbox(), angle))
    drawing.across += _strike_outs(page, angle)
    for shape in page.get_objects([raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_SHADING]):
        box = upright_box(_bounds(shape), angle)
        width, height = box.right - box.left, box.bottom - box.top
        if 1.5 < width < 2 * _RULE_POINTS and abs(width - height) < 0.5:
            drawing.dots.append(box)
            continue
        if min(width, height) < _RULE_POINTS:
            (drawing.across if width > height else drawing.down).append(box)
            continue
        drawing.painted.append(box)
        if shape.type == raw.FPDF_PAGEOBJ_IMAGE:
            drawing.images.append(box)
        is_plain = shape.type == raw.FPDF_PAGEOBJ_PATH and raw.FPDFPath_CountSegments(shape) <= _RECTANGLE_SEGMENTS
        if not is_plain and box.area < drawing.paper.area / 2:
            drawing.figures.append(box)
    return drawing


def _bounds(shape: pdfium.PdfObject) -> tuple[float, float, float, float]:
    bounds: tuple[float, float, float, float] = shape.get_bounds()
    while shape := shape.container:
        bounds = shape.get_matrix().on_rect(*bounds)
    return bounds


def flatten_fields(page: pdfium.PdfPage) -> bool:
    """Makes what was typed into a form a part of the page. False if there is no such thing."""
    has_fields = any(True for _ in _annotations(page, raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT))
    return has_fields and raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS


def _strike_outs(page: pdfium.PdfPage, angle: int) -> Iterator[Box]:
    """A reviewer's strike is an annotation over the text. It counts as a rule through its middle."""
    quad = raw.FS_QUADPOINTSF()
    for annotation in _annotations(page, raw.FPDF_ANNOT_STRIKEOUT):
        for number in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, number, quad)
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            box = upright_box((min(xs), min(ys), max(xs), max(ys)), angle)
            middle = (box.top + box.bottom) / 2
            yield box._replace(top=middle, bottom=middle)


def _annotations(page: pdfium.PdfPage, *kinds: int) -> Iterator[raw.FPDF_ANNOTATION]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            if raw.FPDFAnnot_GetSubtype(annotation) in kinds:
                yield annotation
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
