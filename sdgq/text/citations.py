"""Telling an entry of a bibliography from a sentence that only mentions a year, a page or a link."""

import re

from sdgq.text.blocks import BlockNode, List, render
from sdgq.text.language import is_appendix

_IDENTIFIER = re.compile(
    r"\bISBN[ :]*(?:1[03]:? )?\d[\d -]{8}|\bdoi(?::|\.org/) ?10\.|\barXiv(?::| preprint)|\bBibcode:"
    r"|\b(?:Retrieved|Accessed) (?:on )?(?:\w+ \w+,? \d{4}|\d{4}-\d\d)|\bArchived from the original",
    re.IGNORECASE,
)
_CITED_IN_PASSING = re.compile(r"\([^()]{0,80}(?:et al\.?,?|[a-z],) \d{4}[a-z]?\)|et al\.? \(\d{4}[a-z]?\)(?=,? [a-z])")
_SIGNS = [
    re.compile(sign)
    for sign in (
        r"\b(?:1[5-9]|20)\d\d[a-z]?\b",
        r"\(\d{4}[a-z]?\)[.,:]|[.,] \d{4}[a-z]?[.;]",
        r"\b[A-Z][\w'’-]+, [A-Z](?:\.|\w+(?: [A-Z]\.)? \(|\w+[.;])|\b[A-Z]\. [A-Z]\w+,|\bet al\b",
        r"\bpp?\. ?\d|\b\d+ ?\(\d+\)[:,]|\b[Vv]ol\. ?\d|\bpages \d|\d: ?\d+[–-]\d",
        r"\b(?:Press|Journal|Proceedings|Verlag|Publishing|Publishers)\b",
        r"[\"“][^\"“”]{12,}(?:[\"”][.,]|[.,][\"”])",
        r"https?://",
    )
]


def is_citation(text: str, expected: bool = False) -> bool:
    """Where entries are `expected`, as under References or in a footnote, fewer signs are enough."""
    if expected:
        own = _CITED_IN_PASSING.sub("", text)
        return bool(_IDENTIFIER.search(own)) or sum(bool(sign.search(own)) for sign in _SIGNS) >= 2
    # "The handbook has the ISBN 978-..." is a fact. In an entry, the identifier follows a stop or a comma.
    return any(re.search(r"(?:^|[.,;)]\s*)$", text[: found.start()][-3:]) for found in _IDENTIFIER.finditer(text))


def is_bibliography(heading: str, block: BlockNode) -> bool:
    if not is_appendix(heading):
        return False
    entries = map(render, block.items) if isinstance(block, List) else [block.render()]
    cited = [is_citation(entry, expected=True) for entry in entries]
    return sum(cited) * 2 >= len(cited)
