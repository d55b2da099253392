"""Tells "the password is swordfish" from "the password is required", by the shape of the sentence and of the word."""

import re

_SUPPOSED = re.compile(
    r"(?i)\b(?:(?:if|when|whenever|unless|until|once|whether|ensures?|sure|wenn|falls|si|se)(?: that)?(?: the)?"
    r"|an?|no|any|each|every|such|which|what|ein|kein|un|una|uma) (?:(?!the )[\w'’-]+ ){0,2}\Z"
)
_SETTING = re.compile(r"(?i)\b(?:(?:re)?set|changed?) [^.,;:!?\n]*\Z")
_USER = re.compile(r"(?i)\b(?:in as|user ?name|user|login):? (?!name|id\b)\S+ (?:and|with) (?:the )?\Z")
_CLAUSE_ENDS = re.compile(r"\*{0,2}(?:[.,;)]+(?:\s|\Z)| ?(?:\n|\Z)| (?:\(|(?:and|but|for|on|until|by default|und)\b))")
_DESCRIBES = re.compile(
    r"""(?ix)(?:\w+-)*(?:
        \w{2,}(?:[^e]ed|[ai]ble|less|ful|ous|where|thing)|\w{3,}(?:[^r]ing|[st]ive|[ao]ry|ical|eric|ntial|cient)
      | used|sent|kept|lost|read|shown|known|given|taken|chosen|written|forgotten|stolen|broken|held|found|made|built
      | left|gone|done|told|seen|(?:pre|re|un)set|weak|strong|short|long|simple|complex|easy|hard|good|fine|okay|right
      | (?:in|un)?(?:valid|correct|secure|safe)|unique|random|different|similar|equal|private|personal|public|shared
      | static|dynamic|fixed|permanent|current|present|absent|ready|enough|important|essential|critical|crucial|vital
      | clear|plain|(?:clear|plain)text|(?:lower|upper)case|case|specific|only|free|time|mine|ours|theirs|this|that
      | here|there|below|above|next|also|then|still|just|like|what|about|over|stale|obsolete|better|longer|shorter
      | (?:field|box|pair|file|option|manager|combination|parameter)s?|hash|policy|authentication|protection|input
      | \w{3,}(?:lich|ig|iert)|(?:ab|un|an)?ge\w{3,}(?:t|en)|falsch|korrekt|geheim|leer|(?:un)?sicher|schwach|stark
      | \w{3,}(?:ée?|[ao]ire|[aií]d[oa]|[aoáó]ri[oa]|ect[oa]|ret[oa])|requis|(?:in)?valide|vide|faible|segur[oa]
    )"""
)


def is_password(word: str, before: str, link: str, after: str) -> bool:
    """`before` ends at "password", `link` leads from there to the word, and `after` follows the word."""
    is_word = word.replace("-", "").isalpha() and not _DESCRIBES.fullmatch(word)
    return bool(is_word and _CLAUSE_ENDS.match(after) and _is_stated(before, link))


def _is_stated(before: str, link: str) -> bool:
    if not link:  # "as bob with the password swordfish", but not "open the password dialog"
        return bool(_USER.search(before))
    if link.endswith(" to ") and "set" not in link:  # Not "use the password to login"
        return bool(_SETTING.search(before))
    return not _SUPPOSED.search(before)
