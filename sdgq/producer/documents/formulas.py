"""Mathematics in HTML, as TeX between dollar signs. Flattened to its letters, 3/4 would be 34."""

import re

from selectolax.lexbor import LexborNode as Node

from sdgq.producer.documents.variables import as_written

_FORMS = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "msup": "{}^{{{}}}",
    "msub": "{}_{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munder": "{}_{{{}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
}
_SEPARATORS = {"mtable": r" \\ ", "mtr": " & ", "mfenced": ", ", "mmultiscripts": " "}
_AROUND = {"msqrt": r"\sqrt{{{}}}", "mfenced": "({})", "mtable": r"\begin{{matrix}} {} \end{{matrix}}"}
_DELIMITED = re.compile(r"\\[(\[](.*)\\[)\]]|\$\$?(.*?)\$\$?", re.DOTALL)


def formula(node: Node) -> str | None:
    """None if the element is no formula."""
    kind = f"{node.attrs.get('class')} {node.attrs.get('type')} {node.attrs.get('display')}"
    if node.tag == "math":
        source = node.css_first("annotation[encoding='application/x-tex']")
        tex = source.text() if source else node.attrs.get("alttext") or _tex(node)
    elif kind.startswith("math ") or (node.tag == "script" and "math/tex" in kind):
        tex = node.text()
    else:
        return None
    tex = as_written(tex)
    found, sign = _DELIMITED.fullmatch(tex.strip()), "$$" if re.search(r"display|block", kind) else "$"
    return f"{sign}{' '.join(((found[1] or found[2] or '') if found else tex).split())}{sign}"


def _tex(node: Node) -> str:
    tag, parts = str(node.tag), [_tex(child) for child in node.iter() if child.is_element_node]
    if tag.startswith("annotation") or tag == "mphantom":
        return ""
    if not parts:
        return node.text().strip()
    if tag in _FORMS and len(parts) == len(re.findall(r"\{\d?\}", _FORMS[tag].replace("{{", ""))):
        return _FORMS[tag].format(*parts)
    return _AROUND.get(tag, "{}").format(_SEPARATORS.get(tag, "").join(parts))
