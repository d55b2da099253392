"""AsciiDoc and LaTeX, as HTML, through pandoc."""

import html
import re
import subprocess
from pathlib import Path

from sdgq import paths
from sdgq.errors import InputError

INSTALL = "Install pandoc 3.8.3 or later: conda install -c conda-forge pandoc"
_AS_TYPED = str.maketrans({"…": "...", "→": "->", "←": "&lt;-", "⇒": "=>", "—": "--", "’": "'", "©": "(C)", "®": "(R)"})
_UNKNOWN_FORMAT = 21
_INCLUDE = re.compile(r"^\[WARNING\] Could not (?:load include file|fetch resource) (.*?)(?: at |:|$)", re.MULTILINE)


def find_pandoc() -> str | None:
    return paths.program("pandoc")


def convert(text: str, reader: str, program: str | None) -> str:
    if not program:
        raise InputError(f"needs pandoc to be read. {INSTALL}")
    # The sandbox keeps a document from including any other file of this machine.
    options = ["--sandbox", "--mathjax", "--wrap=none"]
    command = [program, f"--from={reader}", "--to=html", f"--lua-filter={Path(__file__).with_suffix('.lua')}", *options]
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode == _UNKNOWN_FORMAT:
        raise InputError(f"needs a newer pandoc. {INSTALL}")
    if done.returncode:
        cause = " ".join(re.sub(r"(?m)^\[WARNING\].*", "", done.stderr).split())
        raise InputError(f"could not be read by pandoc ({cause[:200]}). Correct it there.")
    included = (f'<p data-skipped="included file">{html.escape(name)}</p>' for name in _INCLUDE.findall(done.stderr))
    return (_mended(done.stdout) if reader == "asciidoc" else done.stdout) + "".join(included)


def _mended(page: str) -> str:
    """The AsciiDoc reader parts a piece of code at each space, and gives some references no words.

    AsciiDoc also makes an arrow of `<=`, and typography of code.
    """
    page = re.sub(r"</code>(\s)<code>", r"\1", page)
    page = re.sub(r"<code>.*?</code>", lambda code: code[0].translate(_AS_TYPED), page).replace("⇐", "&lt;=")
    return re.sub(r'<a href="#([^"]*)" class="cross-reference"></a>', r"\1", page)
