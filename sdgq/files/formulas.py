"""Keeps a spreadsheet from running a CSV cell, in a way that can be undone. Plain text is left as it is."""

import re

_SIGNED = re.compile(r"\s*[-+@－＋＠]")
_EQUALS = re.compile(r"\s*[=＝]")
_REACHES_OUT = re.compile(
    r"\w\|[^|\n]{0,999}![\w']"  # another program, by DDE
    r"|(?i:\b(?:hyperlink|webservice|filterxml|import(?:xml|data|html|feed|range)|dde|rtd)\s*\(|\b(?:image|call|exec)\()"
)
_WORDS = re.compile(r"\s*.\s*[^\W\d]+(?:['’-]\w+)*[,:.]?\s+[^\W\d]")
_COMPUTES = re.compile(
    r"(?<![\w.])[A-Za-z][\w.]*+\("  # a function
    r"|[\w'\]]![$\w]"  # a cell of another sheet or file
    r"|^\s*[-+@][-+\s(]*+\$?[A-Za-z]{1,3}\$?\d+\s*(?:$|[-+*/^&:)])"  # a cell
    r'|^\s*[-+@][-+\s(]*+(?:[\d.]++%?|"[^"]*+")[\s)]*+[-+*/^&<>=][-+\s(]*+(?:[\d.]++(?!\s*[^\W\d])|"|\$?[A-Z]{1,3}\$?\d)'
)
_PHONE = re.compile(r"\s*\+(?:[ ()./-]{0,2}\d){7,15}\s*(?:$|[^\W\d]|\([^\W\d])")


def guarded(text: str) -> str:
    """An apostrophe makes a cell text. One that already has some gains another, so that `unguarded` is exact."""
    return f"'{text}" if _is_formula(text.lstrip("'")) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _is_formula(text.lstrip("'")) else text


def _is_formula(text: str) -> bool:
    if not _SIGNED.match(text):
        return bool(_EQUALS.match(text))
    return bool(
        _REACHES_OUT.search(text) or (_COMPUTES.search(text) and not (_WORDS.match(text) or _PHONE.match(text)))
    )
