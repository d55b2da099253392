"""Reading scans with Tesseract, which gives each word with its line, its paragraph and its height."""

import os
import re
import subprocess
from collections.abc import Iterator
from itertools import groupby
from statistics import fmean, median
from typing import NamedTuple

from sdgq import paths
from sdgq.errors import InputError
from sdgq.producer.pictures import Picture
from sdgq.text.blocks import BlockNode, Document, Heading, Paragraph

NAME = "tesseract"
INSTALL = (
    "Install Tesseract, which reads scans better: apt install tesseract-ocr, or conda install -c conda-forge tesseract"
)
_LEAST_CONFIDENCE = 75
_FEWEST_WORDS = {True: 3, False: 15}
"""For a scan, and for another picture. A photograph with a sign in it is better described."""
_HEADING_HEIGHT = 1.25


class OcrWord(NamedTuple):
    text: str
    paragraph: tuple[str, ...]
    line: str
    line_height: int
    confidence: float


def find_tesseract() -> str | None:
    return paths.program(NAME)


def language() -> str:
    return os.environ.get("SDGQ_OCR_LANGUAGE", "eng")


def recognize(picture: Picture, program: str, language: str) -> list[OcrWord]:
    """Nothing if Tesseract is not sure of what it read."""
    command, env = [program, "stdin", "stdout", "-l", language, "tsv"], os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(command, input=picture.png, capture_output=True, env=env)
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[-200:]
        raise InputError(f"could not be read by Tesseract ({said}). Check SDGQ_OCR_LANGUAGE.")
    words = list(_words(done.stdout.decode(errors="replace")))
    is_enough = len(words) >= _FEWEST_WORDS[picture.is_scan]
    return words if is_enough and fmean(word.confidence for word in words) >= _LEAST_CONFIDENCE else []


def _words(tsv: str) -> Iterator[OcrWord]:
    """A line's own row comes before those of its words."""
    line_height = 0
    for row in (line.split("\t") for line in tsv.split("\n")[1:] if line):
        _, _, block, paragraph, line, number, _, _, _, height, confidence, text = row
        line_height = int(height) if number == "0" else line_height
        if text.strip():
            yield OcrWord(text.strip(), (block, paragraph), line, line_height, float(confidence))


def read_pages(pages: list[tuple[int | None, list[OcrWord]]]) -> Document:
    """They are read as one, so that sections go on from page to page."""
    usual = median(word.line_height for _, words in pages for word in words)
    blocks: list[BlockNode] = []
    for page, words in pages:
        for own in (list(group) for _, group in groupby(words, lambda word: word.paragraph)):
            lines = [" ".join(word.text for word in line) for _, line in groupby(own, lambda word: word.line)]
            # The hyphen stays: without a dictionary, a broken word cannot be told from a compound.
            text = re.sub(r"(?<=\w-)\n", "", "\n".join(lines)).replace("\n", " ")
            is_heading = len(lines) == 1 and own[0].line_height >= _HEADING_HEIGHT * usual and text[-1].isalnum()
            blocks.append(Heading(text, 1, page=page) if is_heading else Paragraph(text, page=page))
    return Document(blocks)
