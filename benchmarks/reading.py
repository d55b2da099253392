"""Compares what sdgq reads with a plain dump by other tools: python -m benchmarks.reading FOLDER...

It needs pdftotext and pandoc. An Office file's or an e-book's dump is the text in its XML, whatever its style.
"""

import io
import re
import subprocess
import sys
import unicodedata
import zipfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from sdgq.producer.documents.formats import has_document_suffix
from sdgq.producer.documents.pandoc import find_pandoc
from sdgq.producer.inputs import read_inputs

LEAST_SHARE = 0.98
CONTENT = re.compile(
    r"word/(document|footnotes|endnotes|header|footer|comments|charts/chart)\d*\.xml|content\.xml|.*\.x?html"
    r"|ppt/(slides/slide|notesSlides/notesSlide|charts/chart)\d+\.xml|xl/(sharedStrings|worksheets/sheet\d+)\.xml"
)
RUNS = {"t", "r", "span", "a", "i", "b", "em", "strong", "abbr"}
"""Elements that may begin or end inside a word."""
NO_TEXT = {"instrText", "f", "formatCode", "head", "posOffset", "align", "tableStyleId", "pctWidth", "pctHeight"}


def dump(path):
    if path.suffix == ".pdf":
        return subprocess.check_output(["pdftotext", path, "-"], text=True)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            parts = [archive.read(name) for name in archive.namelist() if CONTENT.fullmatch(name)]
        return " ".join(xml_text(ElementTree.parse(io.BytesIO(part)).getroot()) for part in parts)
    if path.suffix == ".txt":
        return path.read_text()
    reader = {".md": "commonmark+pipe_tables", ".htm": "html"}.get(path.suffix, path.suffix[1:])
    return subprocess.check_output([find_pandoc(), "-f", reader, "-t", "plain", "--wrap=none", path], text=True)


def xml_text(element):
    name = element.tag.rpartition("}")[2]
    is_formula = name == "f" and len(element)
    if (name in NO_TEXT and not is_formula) or name.endswith("Pr") or name == "Fallback":
        return ""
    if element.get("t") == "s":  # A cell that only has the number of a shared string.
        return " "
    text = (element.text or "") + "".join(xml_text(child) + (child.tail or "") for child in element)
    return text if name in RUNS and "/math}" not in element.tag else f" {text} "


def ours(path):
    """The text that is kept, and the text that is counted as skipped."""
    chunks = read_inputs([path]).chunks
    headings = dict.fromkeys(chunk.unit.headings[: n + 1] for chunk in chunks for n in range(len(chunk.unit.headings)))
    kept = [*(path_[-1] for path_ in headings if path_[-1] != path.stem), *(chunk.unit.text for chunk in chunks)]
    return "\n".join(kept), "\n".join(passage.text for chunk in chunks for passage in chunk.skipped)


def words(text):
    return Counter(re.findall(r"[^\W\d_]+", unicodedata.normalize("NFKC", text).casefold()))


def numbers(text):
    """Without the numbers of a list's items, which a file need not spell out."""
    text = re.sub(r"(?m)^ *\d+\. ", "", unicodedata.normalize("NFKC", text))
    return {f"{float(number):.12g}" for number in re.findall(r"[0-9]+(?:\.[0-9]+)?", text)}


def compare(path):
    """Prints the file's row and its differences, and says whether it holds."""
    plain, (kept, skipped) = dump(path), ours(path)
    if not (total := words(plain).total()):
        print(f"| {path.name} | no text | | |")
        return not kept
    unkept = words(plain) - words(kept)
    lost, made_up = unkept - words(skipped), sorted(numbers(kept) - numbers(plain))
    shares = 1 - unkept.total() / total, 1 - lost.total() / total
    print(f"| {path.name} | {shares[0]:.1%} | {shares[1]:.1%} | {', '.join(made_up) or 'none'} |")
    if shares[1] < LEAST_SHARE:
        print(f"{path.name} lacks: {' '.join(word for word, _ in lost.most_common(40))}", file=sys.stderr)
    return shares[1] >= LEAST_SHARE and not made_up


if __name__ == "__main__":
    print("| file | words kept | kept or counted | numbers that the dump lacks |\n|---|--:|--:|---|")
    files = sorted(path for folder in sys.argv[1:] for path in Path(folder).rglob("*") if has_document_suffix(path))
    sys.exit(not all([compare(path) for path in files]))  # noqa: C419 (every file gets its row)
