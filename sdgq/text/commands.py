"""The commands and other code in a text."""

import re
import textwrap

_FENCED = re.compile(r"(?ms)^[ \t]*(?:[-*] )?(`{3,})[^\n]*\n(.*?)^[ \t]*\1")
_INLINE = re.compile(r"`([^`\n]+)`")
_PROMPT = re.compile(r"(?:\$|PS\b[^>\n]*>|>>>|[\w.-]+@[\w.-]+\S*[$#]) +")
_SUBCOMMAND = re.compile(r"[a-z][a-z-]+")
_DRY_RUN = re.compile(r"(?m)`[^`\n]*--dry-run[^`\n]*`|^[^`\n]*--dry-run[^`\n]*$")
"""A command that only says what it would do."""
_TOKEN = re.compile(r"[\w./:@-]*[\w/]")


def code_blocks(text: str) -> list[str]:
    return [textwrap.dedent(found[2]).strip("\n") for found in _FENCED.finditer(text)]


def inline_code(text: str) -> list[str]:
    return _INLINE.findall(without_code_blocks(text))


def without_code_blocks(text: str) -> str:
    return _FENCED.sub("", text)


def commands_in(text: str) -> list[str]:
    """The lines of its code blocks. In a transcript, only those that were typed."""
    found = []
    for block in code_blocks(text):
        lines = [line.strip() for line in re.sub(r"\\\n\s*", "", block).splitlines()]
        typed = [line[prompt.end() :] for line in lines if (prompt := _PROMPT.match(line))]
        found += typed or [line for line in lines if line and not line.startswith(("# ", "//"))]
    return found


def blocks_to_type(text: str) -> list[str]:
    """Its code blocks, fenced, and a transcript without what the program printed."""
    blocks = []
    for found in _FENCED.finditer(text):
        lines = textwrap.dedent(found[2]).strip("\n").splitlines()
        body = "\n".join(_typed(lines) if any(_PROMPT.match(line.strip()) for line in lines) else lines)
        kind = re.match(r"[^`]*`+([\w+#-]*)", found[0])
        blocks.append(f"{found[1]}{kind[1] if kind else ''}\n{body}\n{found[1]}")
    return blocks


def _typed(transcript: list[str]) -> list[str]:
    """With the comments above each command, which may say that it is optional, or one way of several."""
    typed: list[str] = []
    comments: list[str] = []
    for line in re.sub(r"\\\n\s*", "", "\n".join(transcript)).splitlines():
        if prompt := _PROMPT.match(line := line.strip()):
            typed += [*comments, line[prompt.end() :]]
        comments = [*comments, line] if line.startswith("# ") else []
    return typed


def squeezed(code: str) -> str:
    """The same however it is indented or wrapped."""
    return re.sub(r"\\\n|\s", "", code)


def key_of(command: str) -> str:
    """What makes it this command whatever its arguments: the program, its subcommand and its switches."""
    program, *rest = [word for word in command.split() if word != "sudo"] or [""]
    subcommands = [word for word in rest if _SUBCOMMAND.fullmatch(word)][:1]
    switches = [word for word in rest if re.fullmatch(r"--[\w-]+", word)]
    return " ".join([program, *subcommands, *switches] if subcommands else [program, *rest])


def tokens(text: str) -> list[str]:
    """A text that `gives` a command has all of these of its key, but for the program's name."""
    return _TOKEN.findall(text)


def gives(text: str, key: str) -> bool:
    """Whether the text has the command: by all of its key's words, or as code without its program."""
    wanted, text = _TOKEN.findall(key), text if _DRY_RUN.search(key) else _DRY_RUN.sub("", text)
    if len(wanted) > 1 and any(set(wanted) <= set(_TOKEN.findall(line)) for line in _lines(text, wanted)):
        return True
    short = wanted[1:] if len(wanted) > 1 and _SUBCOMMAND.fullmatch(wanted[1]) else wanted
    pieces = (_TOKEN.findall(code) for code in (*inline_code(text), *commands_in(text)))
    return bool(short) and any(set(short) <= set(said) and (short == wanted or said[0] == short[0]) for said in pieces)


def _lines(text: str, wanted: list[str]) -> list[str]:
    """Its pieces of code, and the lines of prose that have the first two words side by side."""
    bare = [line for line in text.splitlines() if " ".join(wanted[:2]) in line]
    return [*inline_code(text), *commands_in(text), *bare]
