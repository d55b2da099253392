"""reStructuredText with Sphinx's directives and roles, as HTML, through docutils. No extension or conf.py is run."""

import re
import textwrap
from typing import Any

from docutils import core, nodes
from docutils.parsers import rst
from docutils.parsers.rst import directives, roles
from docutils.statemachine import StringList, string2lines
from docutils.writers import html5_polyglot

from sdgq.producer.documents.groups import ADMONITIONS
from sdgq.producer.documents.markup.directives import Directive, Html, escaped, pieces_of, skipped, split_options
from sdgq.producer.documents.markup.includes import SourceFile
from sdgq.producer.documents.markup.sites import settings
from sdgq.producer.documents.variables import unknown

_DIRECTIVE = re.compile(r"\.\. +(?:\|[^|\n]+\| +)?(\w[\w:.+-]*?) ?::(?=\s|$)")
_ROLE = re.compile(r":(\w[\w:.+-]*):`|`:(\w[\w:.+-]*):")
_LEFT_TO_DOCUTILS = {"replace", "unicode", "image", "raw", "role", "default-role", "line-block"}
_SETTINGS = {
    # A document opens no file but through `SourceFile`, and no docutils.conf can change that.
    "_disable_config": True,
    "file_insertion_enabled": False,
    # Faults are not printed. They stay in the tree, with the text that they cost.
    "warning_stream": False,
    "report_level": 2,
    "halt_level": 5,
    "traceback": True,
    "line_length_limit": 10**9,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "initial_header_level": 1,
    "syntax_highlight": "none",
    "stylesheet_path": [],
}


def rst_to_html(text: str, file: SourceFile) -> str:
    if re.search(r"\|\w[^|\n]*\|", text):
        conf = settings(file, "conf.py")
        known = [f".. |{name}| replace:: {conf[name]}" for name in ("version", "release") if conf.get(name)]
        # Of two definitions the later one holds.
        text = "\n\n".join([*known, conf.get("rst_prolog", ""), text, conf.get("rst_epilog", "")])
    _register(text)
    writer = html5_polyglot.Writer()
    writer.translator_class = _Translator
    overrides = _SETTINGS | {"files": [file]}
    return str(core.publish_parts(text, "0", writer=writer, settings_overrides=overrides)["body"])


def _register(text: str) -> None:
    """Docutils drops a directive that it does not know, and each site has its own."""
    for name in {name.lower() for name in _DIRECTIVE.findall(text)} - _LEFT_TO_DOCUTILS:
        directives.register_directive(name, _AnyDirective)
    for before, after in set(_ROLE.findall(text)):
        roles.register_local_role(before or after, _any_role)


def _any_role(name: str, raw: str, text: str, *_: Any, **__: Any) -> tuple[list[Any], list[Any]]:
    text = nodes.unescape(text, restore_backslashes=name in ("math", "code", "samp", "file"))
    return [_raw(f'<code role="{escaped(name)}">{escaped(text)}</code>')], []


def _raw(html: str) -> nodes.raw:
    return nodes.raw("", html, format="html")


class _AnyDirective(rst.Directive):
    """All that follows its name is content. A line's source is its file's place in the setting `files`."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        directive, files = self._directive(), self.state.document.settings.files
        source = str(self.state_machine.get_source_and_line(self.lineno)[0])
        file = files[int(source)]
        if isinstance(self.state, rst.states.SubstitutionDef):
            return [nodes.Text(unknown(self.block_text))]
        if directive.name == "include" and directive.options.keys() & {"literal", "code"}:
            directive = Directive("literalinclude", directive.argument, "", directive.options)
        if directive.name != "include":
            return [node for piece in pieces_of(directive, file) for node in self._parsed(piece, source)]
        if not (found := file.include_part(directive.argument, directive.options)):
            return [_raw(skipped(directive.argument, "included file"))]
        files.append(found[0])
        _register(found[1])
        self.state_machine.insert_input(string2lines(found[1], convert_whitespace=True), str(len(files) - 1))
        return []

    def _directive(self) -> Directive:
        name = self.name.lower()
        first, _, rest = self.block_text.partition("\n")
        argument, rest = re.split(r"::(?=\s|$)", first, maxsplit=1)[-1].strip(), textwrap.dedent(rest)
        if name == "glossary":  # Several terms may share a definition.
            rest = re.sub(r"(?m)^([^\s:.].*)\n(?=\S)", r"\1, ", rest)
        if name in ADMONITIONS or name in ("todo", "epigraph"):  # These have text where others have an argument.
            options, body = split_options(rest)
            return Directive(name, "", f"{argument}\n{body}", options)
        more = re.match(r"(?:[ \t]*(?!:[\w -]+:(?:\s|$))\S.*\n?)*" if argument else "", rest)
        assert more
        options, body = split_options(rest[more.end() :])
        argument = "\n".join(line.strip() for line in [argument, *more[0].splitlines()])
        return Directive(name, argument, textwrap.dedent(body), options)

    def _parsed(self, piece: str, source: str) -> list[nodes.Node]:
        if isinstance(piece, Html):
            return [_raw(piece)]
        holder = nodes.container()
        self.state.nested_parse(StringList(piece.split("\n"), source), self.content_offset, holder, match_titles=True)
        return holder.children


class _Translator(html5_polyglot.HTMLTranslator):
    def _instead(self, html: str) -> None:
        self.body.append(html)
        raise nodes.SkipNode

    def visit_comment(self, node: nodes.comment, *_: Any) -> None:
        self._instead(skipped(node.astext(), "comment"))

    def visit_system_message(self, node: nodes.system_message) -> None:
        """It quotes the lines at fault. If it only warns, they are read all the same, unless they name a file."""
        is_lost = node["level"] > 2 or "directive disabled" in node.astext()
        quoted = (block.astext() for block in node.findall(nodes.literal_block) if is_lost)
        self._instead(skipped(" ".join(quoted), "malformed markup"))

    def visit_section(self, node: nodes.section) -> None:
        if "system-messages" in node["classes"]:
            raise nodes.SkipNode
        super().visit_section(node)

    def visit_problematic(self, node: nodes.problematic) -> None:
        """A substitution with no definition, a link whose target is on another page, or a stray sign."""
        text = node.astext()
        is_variable = re.fullmatch(r"\|.+\|_*", text, re.DOTALL)
        link = re.fullmatch(r"`(.+?)(?:\s+<.*>)?`__?", text, re.DOTALL)
        self._instead(unknown(text) if is_variable else escaped(link[1] if link else text))

    def visit_image(self, node: nodes.image) -> None:
        self._instead(skipped(node.get("alt", ""), "image", "span"))

    def visit_raw(self, node: nodes.raw) -> None:
        self._instead(node.astext() if "html" in node["format"] else skipped(node.astext(), "markup", "span"))

    def visit_literal(self, node: nodes.literal) -> None:
        self._instead(f"<code>{escaped(node.astext())}</code>")

    def visit_literal_block(self, node: nodes.Element) -> None:
        self._instead(f"<pre><code>{escaped(node.astext())}</code></pre>")

    visit_doctest_block = visit_literal_block

    def visit_field_list(self, node: nodes.field_list) -> None:
        if node.parent is self.document and not self.body:
            self._instead(skipped(node.astext(), "front matter"))
        super().visit_field_list(node)
