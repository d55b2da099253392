"""The zip files that Office documents and e-books are."""

import io
import zipfile
import zlib

from lxml import etree

from sdgq.errors import InputError
from sdgq.files.text import MB

MAX_UNPACKED_BYTES = 500 * MB
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    ValueError,
    NotImplementedError,
    RuntimeError,
    etree.XMLSyntaxError,
)
"""What a damaged archive raises, as it is read."""

Element = etree._Element


def open_archive(data: bytes) -> zipfile.ZipFile:
    """No member gives more than its stated size, so these can be trusted."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES // MB} MB. Split the document.")
    return archive


def parse_xml(data: bytes) -> Element:
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, huge_tree=True))
