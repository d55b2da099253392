"""An e-book's chapters, as one HTML page."""

import html
import posixpath
import re
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from sdgq.files.text import decode
from sdgq.producer.documents.archives import open_archive, parse_xml

_SELF_CLOSED = re.compile(r"<(?!br\b)([\w:-]+)((?:\s[^<>]*)?)/>")


def epub_to_html(data: bytes) -> str:
    archive = open_archive(data)
    index = parse_xml(archive.read("META-INF/container.xml")).findall(".//{*}rootfile")[0].get("full-path", "")
    package = parse_xml(archive.read(index))
    files = {item.get("id"): _resolve(index, item.get("href", "")) for item in package.iterfind(".//{*}item")}
    names = [files[entry.get("idref")] for entry in package.iterfind(".//{*}itemref")]
    styles = (decode(archive.read(name), "") for name in archive.namelist() if name.endswith(".css"))
    head = f"<title>{html.escape(package.findtext('.//{*}title') or '')}</title><style>{''.join(styles)}</style>"
    return head + "".join(_chapter(decode(archive.read(name), ""), name) for name in names)


def xhtml_to_html(text: str) -> str:
    """To an HTML parser, <title/> opens an element that takes in all the rest."""
    return _SELF_CLOSED.sub(r"<\1\2></\1>", text)


def _chapter(text: str, name: str) -> str:
    """Ids get the file's name, since each chapter may have a note 1, in its own file or another."""
    tree = LexborHTMLParser(xhtml_to_html(text))
    for node in tree.css("[id]"):
        node.attrs["id"] = f"{name}#{node.id}"
    for link in tree.css("a[href]:not([href*=':'])"):
        file, _, anchor = link.attrs.sget("href").partition("#")
        link.attrs["href"] = f"#{_resolve(name, file) if file else name}#{anchor}"
    styles = "".join(style.html or "" for style in tree.css("head > style"))
    return f"<div>{styles}{tree.body.inner_html if tree.body else ''}</div>"


def _resolve(base: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), unquote(link)))
