"""Reading scans with Tesseract. It gives a PDF with a text layer, whose layout is then read as any other's."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from sdgq.errors import InputError
from sdgq.producer.pictures import Picture
from sdgq.text.blocks import Document

NAME = "tesseract"
INSTALL = (
    "Install Tesseract, which reads scans better: apt install tesseract-ocr, or conda install -c conda-forge tesseract"
)
_LEAST_CONFIDENCE = 75
_FEWEST_WORDS = {True: 3, False: 15}
"""For a scan, and for another picture. A photograph with a sign in it is better described."""


def find_tesseract() -> str | None:
    return shutil.which(NAME, path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))


def language() -> str:
    return os.environ.get("SDGQ_OCR_LANGUAGE", "eng")


def recognize(picture: Picture, program: str, language: str) -> bytes:
    """A PDF of one page, or nothing if Tesseract is not sure of what it read."""
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "stdin", f"{folder}/out", "-l", language, "pdf", "tsv"]
        done = subprocess.run(
            command, input=picture.png, capture_output=True, env=os.environ | {"OMP_THREAD_LIMIT": "1"}
        )
        if done.returncode:
            said = " ".join(done.stderr.decode(errors="replace").split())[-200:]
            raise InputError(f"could not be read by Tesseract ({said}). Check SDGQ_OCR_LANGUAGE.")
        cells = [line.split("\t") for line in Path(folder, "out.tsv").read_text("utf-8").split("\n")[1:] if line]
        confidences = [float(row[10]) for row in cells if row[11].strip()]
        is_sure = len(confidences) >= _FEWEST_WORDS[picture.is_scan] and fmean(confidences) >= _LEAST_CONFIDENCE
        return Path(folder, "out.pdf").read_bytes() if is_sure else b""


def read_pages(pages: list[tuple[int | None, bytes]]) -> Document:
    """They are read as one, so that running headers are found and sections go on from page to page."""
    import pypdfium2 as pdfium

    from sdgq.producer.documents.pdf.read import read_pdf

    whole = pdfium.PdfDocument.new()
    for _, data in pages:
        whole.import_pages(pdfium.PdfDocument(data))
    whole.save(buffer := io.BytesIO())
    return Document(
        [replace(block, page=pages[(block.page or 1) - 1][0]) for block in read_pdf(buffer.getvalue()).blocks]
    )
