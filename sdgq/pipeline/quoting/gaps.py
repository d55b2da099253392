"""Whether an English sentence answers a question, worked out from their words alone.

A plain question is its sentence with a gap: "Ada opened the bridge in 1911" leaves "in 1911" out of
"When did Ada open the bridge?". So the question's words are looked for, in order, in the sentence, and
what they leave out must be the kind of thing that the question word asks for. Many good questions are
not that plain and fail here. That is the price of checking without a judge.
"""

import re
from itertools import pairwise, takewhile

from sdgq.pipeline.quoting.english import (
    AMOUNT,
    BE,
    CLAUSE_EDGE,
    CUES,
    DO,
    HAVE,
    HELPER,
    PREPOSITIONS,
    PRONOUNS,
    Word,
    can_begin_a_thing,
    is_known,
    is_past,
    keys,
    parse,
    plain_forms,
    spell,
)
from sdgq.pipeline.quoting.matches import Match, matches
from sdgq.pipeline.quoting.questions import Question, readings

_FEWEST_WORDS = 3
_EMPTY_VERBS = ("make", "take", "include", "form", "play", "get", "give", "show", "represent", "become")
_MODALS = {"can", "may", "must", "should"}
_DETERMINER = re.compile("an?|the|its|their|his|her|s")
# An answer of "the success" or "its colour" sends the reader back to the source.
_POINTS_BACK = re.compile(rf"^(?:[Tt]he [a-z]+|(?i:its|their|his|her) .*?)(?: (?:\w+ly|also|{HELPER}))*$")
_VAGUE = "similar|other|various|several|different|more|further|details|information"
_STRANDED = ("on", "in", "for", "with", "as", "by", "from", "of", "about", "into")
_LINK = r"(?:(?:\w+ly|also) )?(?:an?|another|the|named|called|known as)\b"


def answers(sentence: str, question: str, subject: str = "") -> bool:
    """`subject` is the document's, which a question may put in place of the sentence's "it" or "they"."""
    words = parse(sentence)
    return any(
        _is_turned_round(reading, words) or any(_fills_gap(reading, m) for m in matches(words, keys(reading.body)))
        for reading in readings(question, set(keys(parse(subject))), set(keys(words)))
    )


def mend(sentence: str, question: str, subject: str = "") -> str | None:
    """The question, rid of a weak model's usual slips: the wrong "do", "what" for "who", and running on."""
    words = question.removesuffix("?").split()
    for end in range(len(words), _FEWEST_WORDS - 1, -1):
        start = " ".join(words[:end]).rstrip(",") + "?"
        options = [re.sub(r"\b(do|does|did)\b", form, start, count=1) for form in ("\\1", "did", "does", "do")]
        for option in dict.fromkeys([*options, re.sub(r"^What (?!do\b|does|did)", "Who ", start)]):
            if answers(sentence, option, subject):
                return option
    return None


def _fills_gap(question: Question, match: Match) -> bool:
    if question.names_subject and not any(word.lower in ("it", "they") for word in match.clause_before):
        return False
    verb = _main_verb(question, match)
    if question.word in ("what", "which", "who"):
        if verb is not None:
            return _object_is_there(question, match, verb)
        return _is_defined(question, match) or _subject_is_there(question, match)
    if question.word in ("how many", "how much"):
        if match.hole and question.words[-1].lower in PREPOSITIONS:
            return False
        if verb is not None:
            return _amount_is_there(match.after if verb == len(match.found) - 1 else match.hole, question.noun)
        is_known_already = spell(match.clause_before).lower().startswith("the ")  # "The two towers".
        is_subject = _amount_is_there(match.clause_before, question.noun) and not is_known_already
        return is_subject and bool(question.helper) and _has_verb_first(question, match)
    return verb is not None and not question.noun and _circumstance_is_there(question.word, match)


def _is_turned_round(question: Question, words: list[Word]) -> bool:
    """For "When was the bridge opened?", which asks of the sentence's object."""
    if question.word != "when" or question.helper not in ("did", "was", "were") or question.names_subject:
        return False
    asked = question.words
    if len(asked) < 2 or is_past(asked[-1].text) == (question.helper == "did"):
        return False
    return any(
        is_past(match.found[0].text) and not match.hole and CUES["when"].match(spell(match.after))
        for match in matches(words, keys([asked[-1], *asked[:-1]]))
    )


def _main_verb(question: Question, match: Match) -> int | None:
    """Where the verb is among the words found, if the question has a subject before it and a helper that agrees."""
    if not question.helper or not match.has_subject or re.search(rf"\b(?:{BE}|{DO})\b", spell(question.body)):
        return None
    if any(a.lower == "and" and is_past(b.text) for a, b in pairwise(question.body)):
        return None
    sentence = match.inside + match.after
    for place, (found, asked) in enumerate(zip(match.found, question.words, strict=True)):
        at = next(n for n, word in enumerate(sentence) if word is found)
        before = [word.lower for word in sentence[:at] if not re.fullmatch(r"\w+ly|also|often|not", word.lower)]
        following = sentence[at + 1].lower if at + 1 < len(sentence) else ""
        is_noun = before[-1:] and (before[-1] in PREPOSITIONS or _DETERMINER.fullmatch(before[-1]))
        if (place or question.names_subject) and not is_noun and not re.fullmatch(HELPER, following):
            needed = _helper_for(found.text, asked.text, before, question.names_subject) or ""
            if needed == question.helper or {needed, question.helper} <= _MODALS:
                return place
    return None


def _helper_for(found: str, asked: str, before: list[str], new_subject: bool) -> str | None:
    """The helper that a question needs, if the sentence's word `found` is its verb and it spells that `asked`."""
    helpers = [word for word in before if re.fullmatch(f"{HELPER}|been|be", word)]
    if helpers:
        return helpers[0] if found == asked and before[-1] in helpers and plain_forms(found) else None
    if asked not in plain_forms(found):
        return None
    if found != asked:
        return "did" if is_past(found) else "does" if found.endswith("s") and not _is_plural(before) else None
    return "does" if new_subject else "do" if _is_plural(before) else None


def _is_plural(subject: list[str]) -> bool:
    return bool(subject) and bool(re.search("[^su]s$", subject[-1]))


def _object_is_there(question: Question, match: Match, verb: int) -> bool:
    rest = [word.lower for word in question.words[verb + 1 :]]
    if question.words[verb].lower == "have" or any(CLAUSE_EDGE.fullmatch(word) for word in rest):
        return False
    passive = bool(re.search(rf"\b(?:{BE}|be|been)\b", spell(match.inside)))
    if match.hole:  # "What did he describe (the choir) as?", or "What does it show (a dot) at night?".
        whole = len(match.hole) <= 8 and not any(CLAUSE_EDGE.fullmatch(word.lower) for word in match.hole)
        straight_after = keys(match.inside)[verb + 1] == keys(match.hole)[0]
        return whole and straight_after and match.ends_phrase and not passive and _fits(match.hole, question)
    if rest:  # "What do owls feed on?", or "What did he describe the choir as?".
        is_whole = keys(match.inside)[verb:] == keys(match.found)[verb:] and not PREPOSITIONS & set(rest[:-1])
        stranded = _STRANDED if len(rest) == 1 else ("as", "to", "for", "with")
        # "What did Holm write in?" asks for a setting, and "What did the fund start by?" has a participle for a verb.
        is_no_object = rest in (["in"], ["by"]) and question.helper == "did"
        return is_whole and not is_no_object and rest[-1] in stranded and _fits(match.after[:8], question)
    # "What did Holm write?" could be about anything. Only the habits of the document's subject need no more.
    is_habit = question.helper != "did" and question.is_of_subject and question.words[verb].lower not in _EMPTY_VERBS
    is_measure = re.match(rf"(?:\w+ )?(?:{AMOUNT}|once|twice)\b", spell(match.after))
    return is_habit and not is_measure and not passive and _fits(match.after[:8], question)


def _is_defined(question: Question, match: Match) -> bool:
    """For "What is Saltmarsh?": the sentence goes on "is an opera"."""
    if question.word != "what" or question.noun or not re.fullmatch(BE, question.helper) or match.hole:
        return False
    if "according to" in spell(match.before + match.after).lower() or not _is_verbatim(question, match):
        return False  # Somebody's view of a thing does not define it.
    if keys(match.inside) != keys(match.found):
        return False
    linked = re.match(rf"(?:or [A-Z]\w+ )?{question.helper} {_LINK}", spell(match.after))
    return (bool(linked) and not keys(match.clause_before)) or _is_introduced(match)


def _is_introduced(match: Match) -> bool:
    """A whole name with its meaning beside it: "Next is Saltmarsh, an opera", or "These are called the Narrows"."""
    before, after = spell(match.before), spell(match.after)
    if not all(word.text[0].isupper() or word.text[0].isdigit() for word in match.found):
        return False
    is_named = re.search(rf"\b(?:{BE}) (?:known as|called|referred to as)(?: the)?$", before) and match.ends_phrase
    return bool(is_named or (re.search(rf"\b(?:{BE})$", before) and re.match(", an? ", after)))


def _subject_is_there(question: Question, match: Match) -> bool:
    """For "Who opened the bridge?": the body is a verb and all that follows, and the gap comes straight before."""
    subject = [word for word in match.clause_before if word.key and not re.fullmatch(HAVE, word.lower)]
    if not subject or len(subject) > 10 or subject[-1].lower in PREPOSITIONS | {"to"} or not match.is_main_clause:
        return False
    if set(keys(subject)) <= question.subject and not question.subject & set(keys(question.body)):
        return False  # The title is put before such a question, and would give the answer away.
    is_name = subject[-1].text[0].isupper() and subject[0].lower not in PREPOSITIONS and not _is_common(subject)
    if not any(map(_says_which, subject)):
        return False
    by_name = is_name and not {word.lower for word in subject} & (PREPOSITIONS - {"of"})
    if question.word != "which" and by_name != (question.word == "who") and re.fullmatch(f"{HAVE}|", question.helper):
        return False
    is_specific = _singles_out(question, match) and not _POINTS_BACK.search(spell(match.clause_before))
    is_whole = keys(match.inside) == keys(match.found) and not any(word.text in ",;:—" for word in match.inside[:2])
    if re.search(rf"\b(?:{BE})\b", spell(match.inside + match.after[:1])) and not question.helper:
        return False  # The word found is a participle, and the real verb comes later.
    if {word.lower for word in subject} & {"no", "not", "never", "neither", "nor", "none", "whether"}:
        return False
    has_clause = any(is_past(word.text) or re.fullmatch(HELPER, word.text) for word in subject[1:-1])
    has_clause = has_clause or "also" in spell(match.clause_before[:-1]).split()
    return is_specific and is_whole and not has_clause and _has_verb_first(question, match) and _fits(subject, question)


def _is_common(subject: list[Word]) -> bool:
    """A plural with a capital only because it begins the sentence, as "Critics"."""
    return len(subject) == 1 and subject[0].lower.endswith("s") and is_known(subject[0].lower)


def _singles_out(question: Question, match: Match) -> bool:
    """Whether few subjects would fit. Many things "include a short note", "are a kind of bird" or "are red giants"."""
    said = [word.lower for word in match.found if word.lower not in PREPOSITIONS]
    if not said or len(said) < _FEWEST_WORDS + bool(set(plain_forms(said[0])) & set(_EMPTY_VERBS)):
        return False
    if question.noun or not re.fullmatch(BE, question.helper):
        return True
    first = question.body[0].lower
    return first == "the" or (len(said) < len(match.found) and not re.fullmatch(f"an?|{AMOUNT}", first))


def _is_verbatim(question: Question, match: Match) -> bool:
    return [word.lower for word in question.words] == [word.lower for word in match.found]


def _has_verb_first(question: Question, match: Match) -> bool:
    first = match.found[0].text
    helpers = [word.lower for word in match.clause_before if re.fullmatch(HELPER, word.lower)]
    if not helpers and re.match(r"\S+ (?:by|that)\b", spell(match.inside)):
        return False  # "A fund started by Holm" has no verb yet, and "found that" needs a whole clause.
    is_verb = bool(helpers) or is_past(first) or (first.endswith("s") and bool(plain_forms(first)))
    agrees = helpers == ([question.helper] if question.helper else []) and not (
        question.word == "who" and re.fullmatch(BE, question.helper)
    )
    return _is_verbatim(question, match) and is_verb and agrees and match.ends_phrase and not match.hole


def _fits(gap: list[Word], question: Question) -> bool:
    first = next((word.lower for word in gap if word.key or word.text in ",;:—"), ",")
    if first in PREPOSITIONS or first in PRONOUNS or (CLAUSE_EDGE.fullmatch(first) and first != "that"):
        return False
    if not can_begin_a_thing(first) and first != "that":
        return False
    if not set(question.noun) < set(keys(gap)) or (question.word == "which" and not question.noun):
        return False
    named = any(word.text[0].isupper() and word.key not in question.noun for word in gap[:4] if _says_which(word))
    return named or (question.word == "what" and not question.noun)


def _says_which(word: Word) -> bool:
    """ "Ten" and "Similar" have a capital at a sentence's start, and name nothing."""
    return bool(word.key) and not re.fullmatch(f"{AMOUNT}|{_VAGUE}", word.lower)


def _amount_is_there(gap: list[Word], noun: list[str]) -> bool:
    start = takewhile(lambda word: not CLAUSE_EDGE.fullmatch(word.lower), gap[:4])
    amounts = (n for n, word in enumerate(start) if re.fullmatch(AMOUNT, word.lower))
    counted = (keys(gap[n : n + len(noun) + 4]) for n in amounts)
    return bool(noun) and not re.search(r"\d", "".join(noun)) and any(set(noun) <= set(each) for each in counted)


def _circumstance_is_there(word: str, match: Match) -> bool:
    cue = CUES.get(word)
    if cue is None or cue.search(spell(match.found)) or match.found[-1].lower in PREPOSITIONS:
        return False
    if any(each.lower == "that" for each in match.found) or (word == "where" and len(keys(match.found)) < 3):
        return False
    if cue.match(spell(match.hole or match.after).removeprefix(", ")):
        return True
    opening = match.before[: len(match.before) - len(match.clause_before)]
    comes_first = word == "when" and cue.match(spell(opening)) and len(opening) <= 10
    is_whole = match.ends_phrase and (not match.clause_after or len(match.found) > 4)
    return bool(comes_first) and is_whole and not match.hole and not spell(match.after).startswith("that ")
