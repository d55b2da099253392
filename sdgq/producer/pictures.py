"""The pictures in a file: pages with no text, figures, or the file itself. It runs where readers do."""

import io
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

import filetype

from sdgq.errors import InputError
from sdgq.files.images import DATA_URL, MAX_IMAGE_BYTES, SUFFIXES, as_png, from_base64, open_image, pages_in
from sdgq.files.text import read_bytes
from sdgq.producer.documents.archives import open_archive
from sdgq.producer.documents.formats import format_of
from sdgq.producer.patterns import is_inside

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PICTURES = 2000
_SHORTEST_EDGE = 100
"""In pixels. Anything smaller is an icon or a rule."""
_LONGEST_EDGE = 2600
"""A page at about 220 dots an inch."""
_ARCHIVES = ("docx", "odt", "pptx", "xlsx", "epub")
_LINK = re.compile(rf"(?i)(?<![^\s\"'(<{{=:])[^\s\"'()<>\[\]{{}}=:]{{1,300}}(?:{'|'.join(map(re.escape, SUFFIXES))})\b")


class Picture(NamedTuple):
    png: bytes
    page: int | None = None
    is_scan: bool = False


def is_image(data: bytes) -> bool:
    return bool(filetype.is_image(data)) and b"\0" in data[:4096]


def pictures_in(path: Path, root: Path) -> list[Picture]:
    """Errors have no path. A link is followed only to a file inside `root`."""
    if len(found := list(islice(_pictures(read_bytes(path), path, root), MAX_PICTURES + 1))) > MAX_PICTURES:
        raise InputError(f"has more than the limit of {MAX_PICTURES:,} scans and figures. Split it.")
    return found


def _pictures(data: bytes, path: Path, root: Path) -> Iterator[Picture]:
    if is_image(data):
        pages = pages_in(data)
        yield from (Picture(_png(open_image(data, page)), page + 1, pages > 1) for page in range(pages))
    elif (kind := format_of(data, path.suffix.lower())) == "pdf":
        yield from _in_pdf(data)
    else:
        for stored in _in_archive(data) if kind in _ARCHIVES else _linked(data, path.parent, root):
            with suppress(InputError):  # It stays among what is skipped and counted.
                yield from _figure(open_image(stored))


def _png(image: "Image") -> bytes:
    image.thumbnail((_LONGEST_EDGE, _LONGEST_EDGE))
    return as_png(image)


def _figure(image: "Image", page: int | None = None) -> Iterator[Picture]:
    if min(image.size) >= _SHORTEST_EDGE:
        yield Picture(_png(image.convert("RGB")), page)


def _in_pdf(data: bytes) -> Iterator[Picture]:
    import pypdfium2 as pdfium

    with suppress(pdfium.PdfiumError), closing(pdfium.PdfDocument(io.BytesIO(data))) as document:
        for number, page in enumerate(document, 1):
            if page.get_textpage().get_text_bounded().strip():
                yield from _figures_on(page, number, pdfium.raw.FPDF_PAGEOBJ_IMAGE)
            elif (image := _rendered(page)).entropy() > 0:  # It is not blank.
                yield Picture(as_png(image), number, is_scan=True)


def _rendered(page: Any) -> "Image":
    image: Image = page.render(scale=_LONGEST_EDGE / max(page.get_size())).to_pil().convert("L")
    return image


def _figures_on(page: Any, number: int, kind: int) -> Iterator[Picture]:
    width, height = page.get_size()
    for shape in page.get_objects([kind]):
        left, bottom, right, top = shape.get_bounds()
        if (right - left) * (top - bottom) < 0.8 * width * height:  # A larger one lies behind its own text.
            yield from _figure(shape.get_bitmap(render=True).to_pil(), number)


def _in_archive(data: bytes) -> Iterator[bytes]:
    archive = open_archive(data)
    names = (name for name in archive.namelist() if name.lower().endswith(SUFFIXES) and "thumbnail" not in name.lower())
    return map(archive.read, names)


def _linked(data: bytes, folder: Path, root: Path) -> Iterator[bytes]:
    text = data.decode(errors="replace")
    for encoded in DATA_URL.findall(text):
        with suppress(InputError):
            yield from_base64(encoded)
    for name in dict.fromkeys(_LINK.findall(DATA_URL.sub("", text))):
        with suppress(InputError, OSError, ValueError):
            if is_inside(path := folder / unquote(name), root):
                yield read_bytes(path, MAX_IMAGE_BYTES)
