"""Credentials of no known format, which only the words before them give away: "the password is ...", `api_key=...`."""

import re
from collections.abc import Iterator

from sdgq.sensitive import plain_words

_PASSWORD = (
    r"pass(?:word|wd|[ _-]?phrase|code|wort)|_pass|-pass|pwd|kennwort|wachtwoord|mot de passe|contraseña|senha|hasło"
    r"|пароль|密码|密碼|パスワード|비밀번호"
)
_KEY = r"key|secret|token|credentials?|bearer|authorization: basic|schlüssel|clé|clave|ключ|токен|密钥|キー"
_LOWER_NAME = re.compile(rf"(?:{_PASSWORD}|{_KEY})(?![a-z])")
NAME = re.compile(_LOWER_NAME.pattern, re.IGNORECASE)
_VALUE = re.compile(
    r"""["'`*]{0,2}(?:
        (?P<assigned>[ ]?(?::=|=>|[:=：]))\s{0,4}
      | (?P<told>(?:[ ](?:for|of|to|on|in|für|de|du|para)(?:[ ][\w@.'’/-]{1,40}){1,6}?|[ ]\([^()\n]{1,40}\))?
          (?:[ ](?:is|was|to|ist|lautet|est|es|é|[—–-])(?:[ ](?:now|still|always|set[ ]to))?:?\s|:\s|[ ]?[是为は]))
      | [ ]
    )(?:["'`“‘„«](?P<quoted>[^\n"'`“”‘’»]{1,200})["'`“”’»]|(?P<bare>[^\s"'`“”。，、\u3040-\u9fff]{1,2000}))""",
    re.VERBOSE | re.IGNORECASE,
)
_MYSQL = re.compile(r"\b(?:mysql|mariadb)\w*[^\n]{0,120}? -p['\"]?([^\s'\"]{4,}(?<![.,]))")
_NO_SECRET_BEFORE = re.compile(
    r"(?i)(?:public|publishable|pub|primary|foreign|cache|partition|sort|object|idempotency|row|issue|gpg|pgp|host"
    r"|page|next|continuation|sync|hashed|hash of the)[ _-]?$"
)
_PLACEHOLDER = re.compile(
    r"^[<\[{(%$]\W*[A-Za-z_][\w .:|-]*[>\]})%]+$|^\$[A-Za-z_]+$|^\$[A-Z0-9_]+$|^[{<]|^\$[({]"  # <key>, ${KEY}, $KEY
    r"|(?i:your|xxxx|redacted|placeholder|^(?:my|the|new|old)?[_-]?(?:password|passwd|pass|pwd|secret)$)|\*\*\*|•••"
)
_CODE_OR_PLACE = re.compile(
    r"^[A-Za-z_][\w.]*[(\[](?:$|.*[)\]]$)|^[a-z_]+(?:\.[A-Za-z_]\w*)+$"  # getpass(), settings.password
    r"|^[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|^[a-z]+\d?(?:_[a-z]+\d?)+$"  # DB_PASSWORD, db_password
    r"|^(?:\w+://|arn:|sha\d+[:-]|[.~]{0,2}/[a-z.]+/|[A-Z]:\\|--?[a-z-]+$)|\.[a-z]{2,4}$"  # addresses, files, flags
)
_TERM = re.compile(
    r"(?i)^(?:(?:sha|aes|rsa|md|utf|base|argon|pbkdf|rfc|iso|fips|oauth|tls|ipv|wpa|x\.)-?\d{1,4}(?:id|[di])?\b"
    r"|v?\d+(?:[./:–-]\d+)+$|\d+\+?-?(?:bit|byte|char|digit|day|hour|minute)|\d+\+$)"
)
_DESCRIPTION = re.compile(
    r"(?i)(?:required|optional|none|null|nil|true|false|yes|no|n/a|str|string|text|varchar|bytes|empty|blank|unset"
    r"|hidden|masked|encrypted|hashed|enabled|disabled|default|unknown|invalid|incorrect|wrong|expired|changed|reset"
    r"|same|unchanged|mandatory|never|always|supported|prompt|value|\w*Str)"
)


def find(text: str) -> Iterator[tuple[int, int]]:
    # Much faster than ignoring case. Only İ would change its length.
    for name in _LOWER_NAME.finditer(text.replace("İ", "i").lower()):
        found = _VALUE.match(text, name.end())
        if not found or _NO_SECRET_BEFORE.search(text[max(0, name.start() - 16) : name.start()]):
            continue
        value = found["quoted"] or _without_what_follows(found["bare"])
        start = found.start("quoted" if found["quoted"] else "bare")
        may_be_short = re.fullmatch(_PASSWORD, name[0]) or _is_client_secret(name, found)
        if (_is_password(value, found) or _is_told_word(value, name, found)) if may_be_short else is_key(value):
            yield start, start + len(value)
    yield from (found.span(1) for found in _MYSQL.finditer(text) if not is_placeholder(found[1]))


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value))


def is_key(value: str) -> bool:
    """Long, and with a stretch that no one would type as a name."""
    stretches = re.findall(r"[A-Za-z0-9]{8,}", value)
    is_random = any(len(re.findall(r"\d+|[A-Z]+(?=[A-Z]|$)", one)) > 1 and not one.isdigit() for one in stretches)
    is_id = re.fullmatch(r"(?:AKIA|ASIA)\w{16}|\w{8}(?:-\w{4}){3}-\w{12}|(?:[A-Z0-9]{4,5}-){3,}[A-Z0-9]{4,5}", value)
    return len(value) >= 16 and bool(is_random or is_id) and " " not in value and not _is_something_else(value)


def is_no_word(value: str) -> bool:
    return bool(re.search(r"[^\W\d]", value) and re.search(r"[\d@#$%^&*+=~]|!.", value))


def _is_something_else(value: str) -> bool:
    is_name = _CODE_OR_PLACE.search(value) and not re.search(r"(?:\d+[A-Za-z]+){3}", value.rpartition("/")[2])
    return is_placeholder(value) or bool(is_name or _TERM.match(value))


def _is_client_secret(name: re.Match[str], found: re.Match[str]) -> bool:
    """A secret that is assigned may be as short as a password, but a plain word there is a stored secret's name."""
    return name[0] == "secret" and bool(found["assigned"]) and is_no_word(found["quoted"] or found["bare"])


def _may_be_password(value: str) -> bool:
    return len(value) >= 4 and not (_is_something_else(value) or _DESCRIPTION.fullmatch(value))


def _is_password(value: str, found: re.Match[str]) -> bool:
    if not _may_be_password(value):
        return False
    if len(value) >= 6 and " " not in value and is_no_word(value):
        return True
    rest_of_line = found.string[found.end() : found.end() + 20].partition("\n")[0].strip()
    if found["assigned"] and not (found["quoted"] and " " in value and NAME.search(value)):
        ends_its_line = not (rest_of_line or found[0][-1] in ",.:)" or "\n" in found[0])
        is_setting = found["quoted"] or found["assigned"] == "=" or ends_its_line
        if is_setting and not NAME.fullmatch(value) and re.search(r"[A-Za-z0-9]", value):
            return True
    is_odd = re.fullmatch(r"\d+|\w*[a-z][A-Z]\w*|\w+(?:-\w+){3,}", value) or is_no_word(value)
    return bool(found["told"] or found["assigned"]) and bool(is_odd or (found["told"] and found["quoted"]))


def _is_told_word(value: str, name: re.Match[str], found: re.Match[str]) -> bool:
    is_sentence = found["bare"] and (not found["assigned"] or found["bare"].endswith("."))
    if not is_sentence or name[0].endswith(("pass", "pwd")) or not _may_be_password(value):
        return False
    text, end = found.string, found.start("bare") + len(value)
    before, link = text[max(0, name.start() - 80) : name.start()], found["told"] or found["assigned"] or ""
    return plain_words.is_password(value.strip("*"), before, link.lower(), text[end : end + 16])


def _without_what_follows(value: str) -> str:
    """The sentence's punctuation, and the next setting of an address or a connection string."""
    value = re.split(r"[&;,]\w+=|\)?\]\(", value)[0]
    return value.rstrip(".,;:?" + "".join(closing for opening, closing in ("()", "[]", "{}") if opening not in value))
