"""The variables and tags of Jinja, Liquid and Hugo in Markdown. A tag that does nothing there is text."""

import re
from dataclasses import replace

from sdgq.producer.documents.markup.directives import Directive, Pieces, code, escaped, pieces_of, qualified, skipped
from sdgq.producer.documents.markup.scanning import Found, Handler, Included, Scope, body_of, closer, included, is_alone
from sdgq.producer.documents.variables import unknown

_OPEN, _CLOSE = r"(?:\{%-?|\{\{[<%]) *", r"(?:-?%\}\}?|>\}\})"
_REST = rf"(?:(?!{_CLOSE})(?:.|\n(?!\n)))*"
_ARGUMENT = re.compile(r"""(?:([\w-]+) *= *)?(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
_STATEMENT = re.compile(r"(?:end)?(?:if|unless|for|block|macro|with|filter|raw)|el\w+|set|extends|load|import|include")


def _variable(found: re.Match[str], scope: Scope) -> Found:
    name = found[1].strip()
    if quoted := re.fullmatch(r""""([^"]*)"|'([^']*)'""", name):
        return escaped(quoted[1] or quoted[2] or ""), found.end()
    if name in scope.filling or name not in scope.values:
        return unknown(found[0]), found.end()
    return Included(scope.values[name].strip(), replace(scope, filling=(*scope.filling, name))), found.end()


def _tag(opening: re.Match[str], scope: Scope) -> Found:
    text, name = opening.string, opening[1]
    opens, closes = (rf"{_OPEN}{end}{name}\b{_REST}{_CLOSE}" for end in ("", "(?:end|/ *)"))
    is_paired = any(f"{end}{name}" in text for end in ("end", "/", "/ "))
    closing = closer(text, opening.end(), opens, closes, scope) if is_paired else None
    if closing and name in ("raw", "comment"):
        body = text[opening.end() : closing.start()]
        return (skipped(body, "comment", "span") if name == "comment" else body), closing.end()
    if not is_alone(opening, closing.end() if closing else None):
        return _in_sentence(opening, closing)
    if closing and name in ("if", "unless"):
        return _branches(opening, closes, scope), closing.end()
    arguments = [(key, a or b or c) for key, a, b, c in _ARGUMENT.findall(opening[2])]
    options, argument = dict(arguments), next((value for key, value in arguments if not key), "")
    if name.startswith("include"):
        return _include(argument, options, scope), opening.end()
    if not closing:
        return [skipped(opening[0], "markup")], opening.end()
    body = body_of(opening, text[opening.end() : closing.start()])
    if name == "highlight":
        return code(body, argument), closing.end()
    kind = options.get("style") or options.get("color") or options.get("type") or argument
    directive = Directive(name, "" if _STATEMENT.fullmatch(name) else argument, body, options)
    if name in ("hint", "alert", "notice"):
        directive = Directive("admonition", "", body, {**options, "class": kind})
    return pieces_of(directive, scope.file), closing.end()


def _in_sentence(opening: re.Match[str], closing: re.Match[str] | None) -> Found:
    """What a condition or a shortcode puts into a sentence is not known."""
    if closing and "\n\n" not in opening.string[opening.end() : closing.start()]:
        return unknown(opening.string[opening.start() : closing.end()]), closing.end()
    is_text = opening[0].startswith("{%") and opening[1] not in ("data", "link", "post_url")
    return (escaped(opening[0]) if is_text else unknown(opening[0])), opening.end()


def _branches(opening: re.Match[str], closes: str, scope: Scope) -> Pieces:
    text, pieces, conditions = opening.string, list[str](), [opening[2].strip()]
    label, start = f"{opening[1].capitalize()} {conditions[0]}", opening.end()
    others = rf"{_OPEN}el(?:se|s?if)\b(?P<condition>{_REST}){_CLOSE}"
    while found := closer(text, start, rf"{_OPEN}{opening[1]}\b", closes, scope, others):
        pieces += qualified(escaped(label), body_of(opening, text[start : found.start()]))
        if found["closes"]:
            break
        condition, opposite = found["condition"].strip(), "Unless" if opening[1] == "if" else "If"
        label, start = f"If {condition}" if condition else f"{opposite} {' or '.join(conditions)}", found.end()
        conditions.append(condition)
    return pieces


def _include(target: str, options: dict[str, str], scope: Scope) -> Included | Pieces:
    part = {new: options[old] for old, new in (("start", "start-after"), ("end", "end-before")) if old in options}
    found = scope.file.include_part(target, part, search=True) or scope.file.include_part(f"/_includes/{target}", part)
    return included(found, target, scope)


INLINE: dict[str, Handler] = {
    rf"{_OPEN}(/? *[\w-]+)({_REST}){_CLOSE}": _tag,
    r"""(?<!\$)\{\{-?(\s*[a-zA-Z_.$"'](?:[^{}\n]|\n(?!\n))*?)-?\}\}""": _variable,
}
