"""Images, which come from anyone, and so are checked before a model's code sees them."""

import base64
import binascii
import hashlib
import io
import re
import warnings
from functools import lru_cache
from typing import TYPE_CHECKING

from sdgq.errors import InputError
from sdgq.files.text import MB

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_IMAGE_BYTES = 20 * MB
MAX_PIXELS = 50_000_000
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff")
DATA_URL = re.compile(r"data:image/[\w.+-]+;base64,([\w+/=\s]*)")
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")
_FOR_SERVERS = {"PNG": "image/png", "JPEG": "image/jpeg"}
_ORIENTATION = 0x0112


def image_id(encoded: str) -> str:
    return hashlib.sha256(encoded.encode()).hexdigest()[:32]


def add_image(images: dict[str, str], data: bytes) -> str:
    """Check the image, keep it in base64 under its id, and return that."""
    open_image(data)
    encoded = to_base64(data)
    images[id := image_id(encoded)] = encoded
    return id


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def from_base64(encoded: str) -> bytes:
    try:
        return base64.b64decode(encoded)
    except (binascii.Error, ValueError):
        raise InputError("is not in base64. Encode it again.") from None


def open_image(data: bytes, frame: int = 0) -> "Image":
    """Upright and on white, as a person sees it. Errors have no path."""
    from PIL import Image, ImageOps

    with _opened(data) as image:
        try:
            image.seek(frame)
            _refuse_huge(image)
            upright = ImageOps.exif_transpose(image).convert("RGBA")
        except (OSError, ValueError, SyntaxError, EOFError) as error:
            raise InputError(f"is a damaged image ({error}). Save it again.") from error
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")


def pages_in(data: bytes) -> int:
    """A TIFF may hold a whole scan. The frames of an animation are no pages."""
    with _opened(data) as image:
        return int(getattr(image, "n_frames", 1)) if image.format == "TIFF" else 1


def as_png(image: "Image") -> bytes:
    image.save(buffer := io.BytesIO(), "PNG", compress_level=3)
    return buffer.getvalue()


@lru_cache(maxsize=8)
def as_data_url(encoded: str) -> str:
    """In a form that every server reads as `open_image` does."""
    with _opened(data := from_base64(encoded)) as image:
        is_plain = not image.has_transparency_data and image.getexif().get(_ORIENTATION, 1) == 1
        if is_plain and (kind := _FOR_SERVERS.get(image.format or "")):
            return f"data:{kind};base64,{encoded}"
    return f"data:image/png;base64,{to_base64(as_png(open_image(data)))}"


def _opened(data: bytes) -> "Image":
    from PIL import Image

    if len(data) > MAX_IMAGE_BYTES:
        raise InputError(f"is larger than the limit of {MAX_IMAGE_BYTES // MB} MB for an image. Scale it down.")
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's own limit is above ours.
            return Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise _too_many_pixels() from None
    except (OSError, ValueError) as error:
        raise InputError(f"is damaged, or is none of {', '.join(_FORMATS)}. Save it as one of those.") from error


def _refuse_huge(image: "Image") -> None:
    if image.width * image.height > MAX_PIXELS:
        raise _too_many_pixels()


def _too_many_pixels() -> InputError:
    return InputError(f"has more than the limit of {MAX_PIXELS:,} pixels. Scale it down.")
