"""What the words round a number make of it: "more than 5" is not 5, and 18 hours are not 18 minutes."""

import re
import unicodedata
from collections import defaultdict

_QUALIFIERS = {
    "at most": r"\b(at most|up to(?= \W?\d)|(no|not) (more|greater) than|or (less|fewer))\b|^\W*(≤|<=|\\leq?\b)",
    "at least": r"\b(at least|(no|not) (less|fewer) than|or more)\b|^\W*(≥|>=|\\geq?\b)|\d\+\W*$",
    "more": r"\b((more|greater|larger|higher|longer) than|(over|above|exceed\w*)(?= \W?\d)"
    r"|mehr als|plus de|más de)\b|^\W*>",
    "less": r"\b((less|fewer|smaller|lower|shorter) than|(under|below)(?= \W?\d)"
    r"|weniger als|moins de|menos de)\b|^\W*<",
    "not": r"\b(not|never|cannot|except|anything but|other than|nicht|pas|no es)\b|n['’]t\b|不|^\W*(≠|!=|\\neq?\b)",
    "half": r"\bhalf\b",
    "twice": r"\b(twice|double)\b",
    "squared": r"\d (squared|cubed|factorial)\b",
}
_SPELLINGS = (
    "second s sec, millisecond ms, minute min, hour h hr, day, week wk, month, year yr, am, pm, "
    "millimetre millimeter mm, centimetre centimeter cm, metre meter m, kilometre kilometer km, "
    "inch inches, foot feet ft, yard yd, mile mi, "
    "milligram mg, gram g, kilogram kilo kg, tonne ton, ounce oz, pound lb £ gbp, "
    "millilitre milliliter ml, litre liter l, gallon gal, quart qt, pint, cup, "
    "dollar $ usd, euro € eur, yen ¥, cent ¢, pence penny pennies, percent %, "
    "celsius, fahrenheit, kelvin, degree deg, radian rad, square sq, cubic, "
    "byte, kilobyte kb, megabyte mb, gigabyte gb, terabyte tb, watt, kilowatt kw, joule, kilojoule kj, volt, newton"
)
_MEASURES = {
    spelling + ending: names[0]
    for names in map(str.split, _SPELLINGS.split(", "))
    for spelling in names
    for ending in ("", "s")[: 1 + (len(spelling) > 1)]
}
_LENGTHS = {"millimetre", "centimetre", "metre", "kilometre", "inch", "foot", "yard", "mile"}
_SPELLED_OUT = {
    r"\\(?:text\w*|mathrm|mbox)\{([^{}]*)\}": r" \1",
    r"^\$(.*)\$$": r"\1",
    r"\\([$%])|\\[,;! ]": r" \1",
    r"\^\{?\\circ\}?": "°",
    r"(°|\bdegrees?)\s*(c|celsius)\b": " celsius",
    r"(°|\bdegrees?)\s*(f|fahrenheit)\b": " fahrenheit",
    "°": " degree",
    r"(?<![a-z])([mck]?m|ft|yd|mi) ?(\^\{?2\}?|2\b|squared)": r" square \1",
    r"(?<![a-z])([mck]?m|ft|yd|mi) ?(\^\{?3\}?|3\b|cubed)": r" cubic \1",
    r"(?<![a-z])mph\b": " mi h",
    r"(?<![a-z])(kph|kmh)\b": " km h",
    r"(?<![a-z])([ap])\.m\b": r"\1m",
    r"\bper cent\b": "%",
    r"([$€£¥]) ?(-?[\d.,]+)": r"\2 \1",
}
_WORDS_OF_AN_AMOUNT = 3
_FILLERS = re.compile("an?|the|per|of|in|and|all|total|altogether|each|every|left|more|is|are|was|were")


def qualifiers(text: str) -> set[str]:
    """The ways in which it gives something other than its number, such as `not` or `at least`."""
    found, rest = set(), text.casefold()
    for name, pattern in _QUALIFIERS.items():  # In order, since "no more than" is neither `not` nor `more`.
        rest, count = re.subn(pattern, " ", rest)
        found |= {name} if count else set()
    return found


def have_other_units(one: str, other: str) -> bool:
    """A bare number goes with any unit, and "$18" with "$18 a day". A length does not go with a speed."""
    units = _unit(one), _unit(other)
    if not all(units):
        return False
    shorter, longer = sorted(([_MEASURES[word] for word in unit if word in _MEASURES] for unit in units), key=len)
    if not longer:  # Things that are counted, or units of another language.
        return not {word.rstrip("es") for word in units[0]} & {word.rstrip("es") for word in units[1]}
    return not shorter or shorter != (longer if shorter[-1] in _LENGTHS else longer[: len(shorter)])


def _unit(text: str) -> list[str]:
    """The words after the first number. An expression has none: its letters are variables."""
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    for pattern, plain in _SPELLED_OUT.items():
        text = re.sub(pattern, plain, text)
    after = "".join(re.findall(r"(?s)\d(.*)", text))
    if re.search(r"[+*=^\\]|- ?\d|\b[a-z] ?- ?[a-z]\b", after):
        return []
    found = re.findall(r"[^\W\d]+|[$€£¥¢%]", after)
    return [word for word in found if not _FILLERS.fullmatch(word)]


def changes_an_amount(reply: str, reference: str) -> bool:
    """Whether it gives a number of the reference only in another measure or, if that is a bare amount, as a bound."""
    is_bare = len(reference.split()) <= _WORDS_OF_AN_AMOUNT

    def differs(said: str, meant: str) -> bool:
        is_bound = bool((qualifiers(said) - qualifiers(meant)) & {"more", "less"})
        measures = [{_MEASURES[word] for word in _unit(text)[:1] if word in _MEASURES} for text in (said, meant)]
        return (is_bare and is_bound) or (all(measures) and measures[0] != measures[1])

    replied = _amounts(reply)
    return any(
        number in replied and all(differs(said, meant) for said in replied[number] for meant in given)
        for number, given in _amounts(reference).items()
    )


def _amounts(text: str) -> dict[str, list[str]]:
    """For each number, its places: the words just before it, and the one after."""
    found = defaultdict(list)
    for number in re.finditer(r"\d+(?:[.,]\d+)*", text):
        before = re.findall(r"(?:[^\W\d]+ ){0,3}[$€£¥]?\Z", text[max(0, number.start() - 40) : number.start()])[0]
        after = re.findall(r"\A ?[%°]?[^\W\d]*", text[number.end() : number.end() + 20])[0]
        found[number[0].replace(",", "")].append(before + number[0] + after)
    return found
