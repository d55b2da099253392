"""Where a text has e-mail addresses and phone numbers."""

import re
from collections.abc import Iterator

NAME = re.compile(
    r"(?i)\b(?:(?:tele|cell)?phone|tel|telefon\w*|tél\w*|call|ring|dial|fax|mobile?|cell|hotline|whatsapp)(?![a-z])"
    r"|_phone|电话|電話|телефон"
)
# From the @, since most words are no address's start. `git@host:path` and `logo@2x.png` are none.
_DOMAIN = re.compile(r"@(?:[^\W_][\w-]{0,62}\.){1,8}(?!(?:png|jpe?g|gif|svg|webp)\b)[A-Za-z]{2,24}(?![A-Za-z]|:\S)")
_MAILBOX = re.compile(r"[A-Za-z0-9À-ž_][A-Za-z0-9À-ž_.%+'-]*$")
_ACCOUNT = re.compile(r"(?:://[^\s/]*|\b(?:ssh|sftp)(?: -\w(?: \S+)?)* \S*)$")
_NUMBER = re.compile(r"[+(\d](?<![A-Za-z0-9_./+-].)(?:[ \xa0()./‑–-]{0,2}\d){6,20}(?![A-Za-z0-9])")
_AMERICAN = re.compile(r"(?:1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .‑–-]|[2-9]\d\d([.‑–-])\d{3}\1)\d{4}(?![.-]?\d)")
_WITH_TRUNK_PREFIX = re.compile(r"\(?0[1-9]\d{0,3}\)?[ \xa0./-]")
_DATE_OR_HOST = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{4}\b|\d{1,3}(?:\.\d{1,3}){3}$|\d+\.\d+$")
_REGIONS = ("GB", "DE", "FR", "IN", "JP", "AU", "NL", "IT", "CH", "SE")
"""Tried for a number that starts with 0, since a document does not say where it is from."""


def emails(text: str) -> Iterator[tuple[int, int]]:
    for domain in _DOMAIN.finditer(text):
        before = text[max(0, domain.start() - 80) : domain.start()]
        if (mailbox := _MAILBOX.search(before)) and not _ACCOUNT.search(before):
            yield domain.start() - len(mailbox[0]), domain.end()


def phones(text: str) -> Iterator[tuple[int, int]]:
    for found in _NUMBER.finditer(text):
        start, number = found.start(), found[0]
        if number[0] == "(" and number.count("(") > number.count(")"):
            start, number = start + 1, number[1:]
        if length := _length_of_phone(number, text[max(0, start - 24) : start].rpartition("\n")[2]):
            yield start, start + length


def _length_of_phone(number: str, before: str) -> int:
    """Of the number's start, since another may follow it. Digits alone are a phone's only after a word that says so."""
    digits = sum(map(str.isdigit, number))
    if american := _AMERICAN.match(number):
        return american.end()
    if _DATE_OR_HOST.match(number):
        return 0
    if digits <= 15 and NAME.search(before) and not re.search(r"(?i)(?:id|order|ticket|serial|#)\W*$", before):
        return len(number)
    if digits < 9 or not (number[0] == "+" or _WITH_TRUNK_PREFIX.match(number)):
        return 0
    from phonenumbers import Leniency, PhoneNumberMatcher

    ways = [(None, Leniency.POSSIBLE)] if number[0] == "+" else [(one, Leniency.STRICT_GROUPING) for one in _REGIONS]
    matches = (match for way in ways for match in PhoneNumberMatcher(number, *way))
    return next((match.end for match in matches if match.start == 0), 0)
