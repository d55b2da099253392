"""What a PDF page draws besides its text: rules, pictures and backgrounds."""

import ctypes
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

_RULE_POINTS = 3
_MOST_CORNERS = 1000
"""A path with more is a picture."""

Point = tuple[float, float]


class Box(NamedTuple):
    """In points, with the text upright and y growing down the page."""

    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def covers(self, other: "Box") -> bool:
        return self.holds(other.left, other.top) and self.holds(other.right, other.bottom)

    def meets(self, other: "Box") -> bool:
        is_level = self.top <= other.bottom and other.top <= self.bottom
        return is_level and self.left <= other.right and other.left <= self.right

    def grown(self, by: float) -> "Box":
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


@dataclass
class Drawing:
    paper: Box
    across: list[Box] = field(default_factory=list)
    """Horizontal rules."""
    down: list[Box] = field(default_factory=list)
    outlines: list[Box] = field(default_factory=list)
    """The straight sides of larger shapes. Unlike a rule, none strikes text out."""
    shades: list[tuple[Box, int]] = field(default_factory=list)
    """Filled rectangles and their colours, from the lowest up."""
    figures: list[Box] = field(default_factory=list)
    """Pictures, and shapes that curve or slant."""
    dots: list[Box] = field(default_factory=list)
    """Small shapes, which may be the bullets of a list."""
    images: list[Box] = field(default_factory=list)
    painted: list[Box] = field(default_factory=list)
    """Wherever the paper may not be white."""


def upright(x: float, y: float, angle: int) -> Point:
    """Where a point is once the page is turned so that text at this angle is level."""
    if not angle:
        return x, -y
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cos + y * sin, x * sin - y * cos


def upright_box(bounds: tuple[float, float, float, float], angle: int) -> Box:
    left, bottom, right, top = bounds
    return _between(upright(left, bottom, angle), upright(right, top, angle))


def _between(one: Point, other: Point) -> Box:
    (x1, y1), (x2, y2) = one, other
    return Box(x1 if x1 < x2 else x2, y1 if y1 < y2 else y2, x2 if x1 < x2 else x1, y2 if y1 < y2 else y1)


def drawing_of(page: pdfium.PdfPage, angle: int) -> Drawing:
    drawing = Drawing(upright_box(page.get_bbox(), angle))
    drawing.across += _strike_outs(page, angle)
    shapes = (raw.FPDFPage_GetObject(page.raw, index) for index in range(raw.FPDFPage_CountObjects(page.raw)))
    for shape, kind, box, placing in _placed(shapes, pdfium.PdfMatrix().rotate(angle).scale(1, -1)):
        width, height = box.right - box.left, box.bottom - box.top
        if 1.5 < width < 2 * _RULE_POINTS and abs(width - height) < 0.5:
            drawing.dots.append(box)
        elif width < _RULE_POINTS or height < _RULE_POINTS:
            (drawing.across if width > height else drawing.down).append(box)
        else:
            drawing.painted.append(box)
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                drawing.images.append(box)
            if kind == raw.FPDF_PAGEOBJ_PATH and (parts := _square_parts(shape, placing)):
                _add_path(drawing, shape, parts)
            elif box.area < drawing.paper.area / 2:
                drawing.figures.append(box)
    return drawing


def _placed(
    shapes: Iterable[raw.FPDF_PAGEOBJECT], placing: pdfium.PdfMatrix
) -> Iterator[tuple[raw.FPDF_PAGEOBJECT, int, Box, pdfium.PdfMatrix]]:
    """All but the text, each with its kind, its box, and the matrix that puts its group on the upright page."""
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    for shape in shapes:
        kind = raw.FPDFPageObj_GetType(shape)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            parts = (raw.FPDFFormObj_GetObject(shape, index) for index in range(raw.FPDFFormObj_CountObjects(shape)))
            yield from _placed(parts, _matrix(shape).multiply(placing))
        elif kind != raw.FPDF_PAGEOBJ_TEXT and raw.FPDFPageObj_GetBounds(shape, left, bottom, right, top):
            box = _between(placing.on_point(left.value, bottom.value), placing.on_point(right.value, top.value))
            yield shape, kind, box, placing


def _matrix(shape: raw.FPDF_PAGEOBJECT) -> pdfium.PdfMatrix:
    raw.FPDFPageObj_GetMatrix(shape, matrix := raw.FS_MATRIX())
    return pdfium.PdfMatrix.from_raw(matrix)


def _square_parts(path: raw.FPDF_PAGEOBJECT, placing: pdfium.PdfMatrix) -> list[list[Point]]:
    """The corners of each part of a path, which may be a whole table's rules. Nothing if any side slants."""
    if (count := raw.FPDFPath_CountSegments(path)) > _MOST_CORNERS:
        return []
    matrix, x, y = _matrix(path).multiply(placing), ctypes.c_float(), ctypes.c_float()
    parts: list[list[Point]] = []
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        kind, point = raw.FPDFPathSegment_GetType(segment), matrix.on_point(x.value, y.value)
        if kind == raw.FPDF_SEGMENT_MOVETO or not parts:
            parts.append([point])
            continue
        last = parts[-1][-1]
        if kind == raw.FPDF_SEGMENT_BEZIERTO or min(abs(point[0] - last[0]), abs(point[1] - last[1])) > 0.3:
            return []
        parts[-1].append(point)
    return parts


def _add_path(drawing: Drawing, path: raw.FPDF_PAGEOBJECT, parts: list[list[Point]]) -> None:
    is_filled, is_stroked = ctypes.c_int(), ctypes.c_int()
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    raw.FPDFPath_GetDrawMode(path, is_filled, is_stroked)
    raw.FPDFPageObj_GetFillColor(path, red, green, blue, alpha)
    for corners in parts:
        xs, ys = zip(*corners, strict=True)
        box = Box(min(xs), min(ys), max(xs), max(ys))
        if min(box.right - box.left, box.bottom - box.top) < _RULE_POINTS:
            drawing.outlines.append(box)
        elif is_stroked.value:
            drawing.outlines += (_between(*side) for side in pairwise(corners))
        elif is_filled.value:
            drawing.shades.append((box, red.value << 16 | green.value << 8 | blue.value))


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
