"""AsciiDoc's includes, conditions, attributes and comments, with Antora's. Pandoc reads what is left."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from sdgq.producer.documents.markup.directives import skipped
from sdgq.producer.documents.markup.includes import SourceFile
from sdgq.producer.documents.markup.sites import Values, settings, under
from sdgq.producer.documents.variables import as_written, has_unknown, unknown

_INCLUDE = re.compile(r"include::(\S.*?)\[(.*)\]")
_CONDITION = re.compile(r"if(def|ndef|eval)::(\S*?)\[(.*)\]")
_ATTRIBUTE = re.compile(r":(!?)(\w[\w-]*)(!?):(?: +(.*))?")
_REFERENCE = re.compile(r"\\\{|(?<![\w+])(\+{1,3})\S.*?(?<!\s)\1(?!\w)|pass:\[.*?\]|\{(?P<name>\w[\w:-]*)\}")
_ADDRESS = re.compile(r"(?:link:)?X\ufdd3\w+\ufdd4[^\s\[]*\[(?=[^\]])")
_ADMONITION = r"\[(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]"
_VERBATIM = re.compile(r"-{4,}|\.{4,}|\+{4,}|```")
_RESOURCE = re.compile(r"(?:([\w-]+):)?(partial|example|page)\$(.*)")
_SIGNS = {
    **{"empty": "", "blank": "", "sp": " ", "nbsp": "\xa0", "zwsp": "", "wj": "", "deg": "°", "cpp": "C&#43;&#43;"},
    **{"lsquo": "‘", "rsquo": "’", "ldquo": "“", "rdquo": "”", "two-colons": "&#58;&#58;", "pp": "&#43;&#43;"},
    **{
        name: f"&#{ord(sign)};"
        for name, sign in zip(
            "apos quot plus vbar amp lt gt startsb endsb caret asterisk tilde backslash backtick".split(),  # noqa: SIM905
            "'\"+|&<>[]^*~\\`",
            strict=True,
        )
    },
}


def preprocessed(text: str, file: SourceFile) -> str:
    return "\n".join(_Preprocessor(file).document(text))


def _for_pandoc(prose: str) -> str:
    """Forms that Asciidoctor takes, and that pandoc would misread."""
    prose = re.sub(r"(?m)^((?:\[.*\]\n)*==+ \S)", r"\n\1", prose)
    prose = re.sub(r"(?m)^\[source, +", "[source,", prose)
    prose = re.sub(r"(?m)^\[.*\]$", lambda line: re.sub(r'(="[^"]*") +(?=\w+=)', r"\1,", line[0]), prose)
    prose = re.sub(rf"(?ms)^({_ADMONITION}\n)--$(.*?)^--$", r"\1========\3========", prose)
    prose = re.sub(rf"(?m)^{_ADMONITION}\n(?![=.\[-])", r"\1: ", prose)
    prose = re.sub(r"(?m)(?<=\|) *icon:([\w-]+)\[.*?\](?= *(?:\||$))", r"\1", prose)
    prose = re.sub(r"(?m)^<(\d+)> ", r"* (\1) ", prose)
    # A link's words are known though its address is not.
    return _ADDRESS.sub("link:unknown[", prose)


class _Preprocessor:
    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.own: dict[str, str | None] = {}
        """The document's attributes. None for one that it unsets."""
        self.titles = 0
        self.skipped: list[str] = []
        """It waits for the section's end, since a block of its own could cut a list or a table in two."""

    @cached_property
    def site(self) -> Values:
        antora = settings(self.file, "antora.yml")
        return {name: value.removesuffix("@") for name, value in under("asciidoc.attributes.", antora).items()}

    def value(self, name: str) -> str | None:
        name = name.lower()
        return self.own[name] if name in self.own else _SIGNS[name] if name in _SIGNS else self.site.get(name)

    def filled(self, text: str) -> str:
        def fill(found: re.Match[str]) -> str:
            value = self.value(found["name"]) if found["name"] else found[0]
            return unknown(found[0]) if value is None else value

        return _REFERENCE.sub(fill, text) if "{" in text else text

    def document(self, text: str) -> Iterator[str]:
        lines, prose = self._lines(text, self.file, 0), list[str]()
        for line in lines:
            if re.fullmatch("/{4,}", line) or line == "[comment]":
                first = next(lines, "") if line == "[comment]" else line
                closing = first if re.fullmatch("/{4,}|--", first) else ""
                self.skipped.append(
                    skipped("\n".join([first, *takewhile(closing.__ne__, lines)]).lstrip("/-"), "comment")
                )
            elif re.match("//(?!/)", line):
                self.skipped.append(skipped(line[2:], "comment"))
                prose += ["//"] * (line in ("//", "//-"))  # It parts two lists.
            elif _VERBATIM.fullmatch(line) or line.startswith("```"):
                attributes = "".join(_attribute_lines(prose))
                yield _for_pandoc("\n".join(prose if attributes else [*prose, ""]))
                yield from self._verbatim(line, lines, attributes)
                prose = []
            elif found := _ATTRIBUTE.fullmatch(line):
                self._set(found, lines)
            else:
                line = self._under_parts(line, prose)
                if re.match(r"==+ \S", line):
                    end = len(prose) - len(_attribute_lines(prose))
                    prose[end:end] = self._flushed()
                prose.append(self.filled(line))
        self.skipped.append("<div></div>")  # Pandoc refuses a text that ends in a block's attributes.
        yield _for_pandoc("\n".join([*prose, *self._flushed()]))

    def _under_parts(self, line: str, prose: list[str]) -> str:
        """A book's parts have the title's level, which pandoc refuses. So they and their chapters go one lower."""
        is_title = line.startswith("= ") and (not prose or prose[-1][:1] in ("", "["))
        self.titles += is_title
        return f"={line}" if self.titles > 1 and (is_title or re.match(r"={2,5} \S", line)) else line

    def _set(self, found: re.Match[str], lines: Iterator[str]) -> None:
        value = found[4] or ""
        while value.endswith(" \\"):
            value = value[:-1] + next(lines, "").strip()
        self.own[found[2].lower()] = None if found[1] or found[3] else self.filled(value)

    def _flushed(self) -> list[str]:
        skipped, self.skipped = self.skipped, []
        return ["", "++++", *skipped, "++++", ""] if skipped else []

    def _verbatim(self, opening: str, lines: Iterator[str], attributes: str) -> list[str]:
        closing = "```" if opening.startswith("`") else opening
        text = "\n".join(takewhile(closing.__ne__, lines))
        if re.search(r"subs=.*(attributes|normal)", attributes) and has_unknown(text := self.filled(text)):
            self.skipped.append(skipped(as_written(text), "unknown variable"))
            text = ""
        return [opening, re.sub(r"(?m)<(?:!--)?(\d+)(?:--)?>$", r"(\1)", text), closing]

    def _lines(self, text: str, file: SourceFile, levels: int) -> Iterator[str]:
        """Lazily, since a line may depend on an attribute that the one before has set."""
        lines = (line.rstrip() for line in text.split("\n"))
        for line in lines:
            if found := _INCLUDE.fullmatch(line):
                yield from self._include(found, file, levels)
            elif found := _CONDITION.fullmatch(line):
                own = found[3] if found[1] != "eval" else ""
                if not self._holds(found):
                    self.skipped.append(skipped(own or "\n".join(_until_endif(lines)), "conditional text"))
                elif own:
                    yield from self._lines(own, file, levels)
            elif levels and (found := re.match(r"(=+)( \S.*)", line)):
                yield "=" * max(1, len(found[1]) + levels) + found[2]
            elif not line.startswith("endif::"):
                yield line

    def _holds(self, condition: re.Match[str]) -> bool:
        """As in a build that sets nothing but what the files do."""
        if condition[1] == "eval":
            sides = re.fullmatch(r"""["']?(.*?)["']? *([=!])= *["']?(.*?)["']?""", self.filled(condition[3]))
            return bool(sides and not has_unknown(sides[0]) and (sides[1] == sides[3]) == (sides[2] == "="))
        are_set = [self.value(name) is not None for name in re.split("[,+]", condition[2])]
        return (all if "+" in condition[2] else any)(are_set) == (condition[1] == "def")

    def _include(self, found: re.Match[str], file: SourceFile, levels: int) -> Iterator[str]:
        options = {key: value.strip('"') for key, value in re.findall(r'([\w-]+)=("[^"]*"|[^,]*)', found[2])}
        target = self.filled(found[1])
        if resource := _RESOURCE.fullmatch(target):
            target = f"/{f'{resource[1]}/' if resource[1] else ''}{resource[2]}s/{resource[3]}"
        if not has_unknown(target) and (other := file.include_part(target, options)):
            offset = int(options["leveloffset"]) if re.fullmatch(r"[+-]?\d", options.get("leveloffset", "")) else 0
            yield from self._lines(other[1].rstrip("\n"), other[0], levels + offset)
        else:
            self.skipped.append(skipped(found[1], "included file"))


def _attribute_lines(lines: list[str]) -> list[str]:
    """Those at the end, which belong to the block that follows."""
    return list(takewhile(lambda line: line.startswith(("[", ".", "+")), reversed(lines)))


def _until_endif(lines: Iterator[str]) -> Iterator[str]:
    depth = 1
    for line in lines:
        depth += bool(re.fullmatch(r"ifn?def::\S+\[\]|ifeval::.*", line)) - line.startswith("endif::")
        if not depth:
            return
        yield line
