"""Telling which language a text is in, and the words of it that the rules look for."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import yaml

_KANA = re.compile("[\u3041-\u30ff]")
_HAN = re.compile("[\u3400-\u9fff]")
_UNSPACED = ("Japanese", "Chinese")


@dataclass(frozen=True)
class Language:
    name: str
    """Empty for a language that the rules do not know."""
    function: frozenset[str]
    numbers: dict[str, str]
    appendix: frozenset[str]
    negation: re.Pattern[str]
    backward: re.Pattern[str]
    pronouns: re.Pattern[str]
    source: re.Pattern[str]
    hedge: re.Pattern[str]

    @property
    def spaced(self) -> bool:
        return self.name not in _UNSPACED


def detect(text: str) -> Language:
    """By script, or else by whose function words the text has most of."""
    if len(_KANA.findall(text)) + len(_HAN.findall(text)) > len(text) / 5:
        return language("Japanese" if _KANA.search(text) else "Chinese")
    words = re.findall(r"[^\W\d]+", text.lower())
    hits = {name: sum(word in language(name).function for word in words) for name in _table()}
    best = max(hits, key=hits.__getitem__)
    if hits[best] > len(words) / 7:
        return language(best)
    # Tables and commands have few function words in any language. In plain ASCII, English is the best guess.
    is_terse = len(words) < 40 or hits["English"] > len(words) / 20 or len(set(words)) < len(words) / 3
    return language("English" if is_terse and "".join(words).isascii() else "")


def is_appendix(heading: str) -> bool:
    title = heading.lower().strip(" :.0123456789")
    return any(title in language(name).appendix for name in _table())


@cache
def language(name: str) -> Language:
    entry = _table().get(name, {})

    def phrases(key: str) -> list[str]:
        return [phrase.replace("_", " ") for phrase in entry.get(key, "").split()]

    def pattern(key: str, whole: bool = True) -> re.Pattern[str]:
        edge = "" if name in _UNSPACED else r"\b"
        # A clitic such as n't has no edge on its left.
        choices = [("" if "'" in phrase else edge) + phrase.replace("'", "['’]") for phrase in phrases(key)]
        return re.compile(f"(?:{'|'.join(choices) or '(?!)'}){edge if whole else ''}", re.IGNORECASE)

    return Language(
        name=name,
        function=frozenset(phrases("function")),
        numbers={word: str(value) for value, word in enumerate(phrases("numbers"), 1)},
        appendix=frozenset(phrases("appendix")),
        negation=pattern("negation"),
        backward=pattern("backward"),
        pronouns=pattern("pronouns"),
        source=pattern("source"),
        hedge=pattern("hedge", whole=False),
    )


@cache
def _table() -> dict[str, dict[str, str]]:
    return dict(yaml.load((files(__package__) / "languages.yaml").read_bytes(), yaml.BaseLoader))
