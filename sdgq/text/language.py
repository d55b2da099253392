"""Telling which language a text is in, and the words of it that the rules look for."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from sdgq.records import QUESTION_TYPES

_UNSPACED = ("Japanese", "Chinese", "Thai", "Lao", "Khmer", "Burmese")
_SAMPLE_CHARACTERS = 1000


@dataclass(frozen=True)
class Language:
    name: str
    """In English. Empty where it could not be told."""
    code: str
    function: frozenset[str]
    asking: frozenset[str]
    numbers: dict[str, str]
    appendix: frozenset[str]
    asks_whether: re.Pattern[str]
    asks_in_general: re.Pattern[str]
    explains: re.Pattern[str]
    negation: re.Pattern[str]
    declining: re.Pattern[str]
    backward: re.Pattern[str]
    conditional: re.Pattern[str]
    recalls: re.Pattern[str]
    adds: re.Pattern[str]
    follows: re.Pattern[str]
    supposes: re.Pattern[str]
    starts_anew: re.Pattern[str]
    announces: re.Pattern[str]
    signpost: re.Pattern[str]
    numbered: re.Pattern[str]
    pronouns: re.Pattern[str]
    demonstratives: re.Pattern[str]
    choice: re.Pattern[str]
    joins: re.Pattern[str]
    splits: re.Pattern[str]
    source: re.Pattern[str]
    layout: re.Pattern[str]
    hedge: re.Pattern[str]
    modal: re.Pattern[str]
    contrary: re.Pattern[str]
    elsewhere: re.Pattern[str]
    connective: re.Pattern[str]
    limit: re.Pattern[str]
    condition: re.Pattern[str]
    warning: re.Pattern[str]
    harm: re.Pattern[str]
    cues: dict[str, re.Pattern[str]]
    """For a type of question, what a text says that can answer one."""

    @property
    def spaced(self) -> bool:
        return self.name not in _UNSPACED

    def leans(self, sentence: str) -> bool:
        """Whether it opens with words that need the sentence before."""
        return bool(self.backward.match(sentence) or self.conditional.match(sentence))


def detect(text: str, sure: float = 0.75) -> Language:
    """Tables, names and commands are in no language. In plain ASCII, English is then the best guess."""
    sample = text[:_SAMPLE_CHARACTERS]
    # This settles most English, in a hundredth of the identifier's time.
    if sample.count(" the ") + sample.count("The ") >= max(3, sample.count(" ") / 25) and len(
        sample.encode()
    ) < 1.05 * len(sample):
        return language("English")
    code, probability = _identifier().classify(sample)
    guess, english, said = language(_names().get(code, "")), language("English"), set(text.lower().split())
    if (
        code == "en"
        or (guess.name and probability >= sure)
        or len(said & guess.function) > len(said & english.function)
    ):
        return guess
    if text.isascii():
        return english
    # Languages that share a script divide the probability between them, and any of them would serve.
    return guess if len(text.encode()) > 1.5 * len(text) else language("")


def english_name(given: str) -> str:
    """Of a language given by its name in English or in itself, or by its code. Empty if there is none."""
    wanted = given.strip().casefold()
    for code, name in _names().items():
        if wanted in (code, name.casefold()) or re.fullmatch(rf"{code}[-_][a-z]{{2}}", wanted):
            return name
    return next((name for _, name, *own in _name_table() if wanted in own), "")


def is_appendix(heading: str) -> bool:
    title = heading.lower().strip(" :.0123456789")
    return any(title in language(name).appendix for name in _table())


def is_admonition(label: str) -> bool:
    """As "Note" or "WARNING!", in any language."""
    return len(label) < 20 and re.sub(r"^\W+|\W+$", "", label).lower() in _admonitions()


@cache
def _admonitions() -> set[str]:
    return {word for entry in _table().values() for key in ("warning", "note") for word in entry.get(key, "").split()}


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
        code=next((code for code, known in _names().items() if known == name), "en"),
        function=frozenset(phrases("function")),
        asking=frozenset(phrases("asking")),
        numbers={word: str(value) for value, word in enumerate(phrases("numbers"), 1)},
        appendix=frozenset(phrases("appendix")),
        asks_whether=pattern("asks_whether"),
        asks_in_general=pattern("asks_in_general"),
        explains=pattern("explains"),
        negation=pattern("negation"),
        declining=pattern("declining" if "declining" in entry else "negation"),
        backward=pattern("backward"),
        conditional=pattern("conditional"),
        recalls=pattern("recalls"),
        adds=pattern("adds"),
        follows=pattern("follows"),
        supposes=pattern("supposes"),
        starts_anew=pattern("starts_anew"),
        announces=pattern("announces"),
        signpost=pattern("signpost"),
        numbered=pattern("numbered"),
        pronouns=pattern("pronouns"),
        demonstratives=pattern("demonstratives"),
        choice=pattern("choice"),
        joins=pattern("joins"),
        splits=pattern("splits"),
        source=pattern("source"),
        hedge=pattern("hedge", whole=False),
        layout=pattern("layout"),
        limit=pattern("limit"),
        elsewhere=pattern("elsewhere"),
        connective=pattern("connective"),
        contrary=pattern("contrary", whole=False),
        modal=pattern("modal"),
        condition=pattern("condition"),
        warning=pattern("warning"),
        harm=pattern("harm", whole=False),
        cues={kind: pattern(kind) for kind in QUESTION_TYPES if kind in entry},
    )


@cache
def _table() -> dict[str, dict[str, str]]:
    return dict(yaml.load((files(__package__) / "languages.yaml").read_bytes(), yaml.BaseLoader))


@cache
def _names() -> dict[str, str]:
    return {code: name for code, name, *_ in _name_table()}


def _name_table() -> list[list[str]]:
    lines = files("sdgq.text").joinpath("language_names.tsv").read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


@cache
def _identifier() -> Any:
    """Loaded late, since that takes a second."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages({"zxx", *_names()} & set(identifier.nb_classes))
    return identifier
