"""HTML, as Markdown with the page's furniture removed."""

import copy
import re
import warnings
from collections import Counter
from typing import Any

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

_NEVER_TEXT = "script, style, noscript, template, svg, iframe, button, select, title, [hidden], [aria-hidden=true]"
_NAVIGATION = "nav, [role=navigation], [role=banner], [role=contentinfo], body > footer"
_MAX_SPAN = 100
_COUNT = re.compile("[0-9]{1,6}")


def page_to_markdown(html: str) -> tuple[str, str, Counter[str]]:
    """The Markdown, the page's title, and a count of what was dropped."""
    soup = _parse(html)
    title = " ".join(soup.title.get_text().split()) if soup.title else ""
    main = soup.select("main, [role=main]")
    content = main[0] if len(main) == 1 else soup
    menus = content.select(_NAVIGATION)
    for menu in menus:
        menu.extract()
    return _convert(content), title, Counter(["navigation"] * len(menus))


def fragment_to_markdown(html: str) -> str:
    return _convert(_parse(html))


def _parse(html: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        # Python's parser gives up at a marked section that it does not know, such as Word's <![if ...]>.
        return BeautifulSoup(re.sub(r"<!\[(?!CDATA\[)", "<!-", html), "html.parser")


def _convert(content: Tag) -> str:
    for tag in content.select(_NEVER_TEXT):
        tag.extract()
    for tag in content.select("ol[start]"):
        if not _COUNT.fullmatch(str(tag["start"])):
            del tag["start"]
    _close_open_tags(content)
    for table in content.find_all("table"):
        if table.find(["table", "h1", "h2"]) or table.get("role") == "presentation":
            _unwrap_layout(table)
        else:
            _fill_spans(table)
    converter = _Converter(heading_style="atx", bullets="-", autolinks=False, table_infer_header=True, escape_misc=True)
    return str(converter.convert_soup(content))


def _close_open_tags(content: Tag) -> None:
    """End tags are optional for these, and without them Python's parser nests each in the one before."""
    for names in (["tr"], ["td", "th"], ["li"], ["p"]):
        for tag in content.find_all(names):
            outer = tag.find_parent([*names, "table", "ul", "ol", "blockquote", "div"])
            if outer and outer.name in names:
                outer.insert_after(tag, *list(tag.next_siblings))


def _unwrap_layout(table: Tag) -> None:
    parts = table.find_all(["thead", "tbody", "tr", "td", "th"])
    for tag in [*(part for part in parts if part.find_parent("table") is table), table]:
        tag.name = "div"


def _fill_spans(table: Tag) -> None:
    """Repeat a merged cell in each place that it covers, so that no value slides under another header."""
    carried: dict[int, tuple[Tag, int]] = {}
    for row in table.find_all("tr"):
        own = [cell.extract() for cell in row.find_all(["td", "th"], recursive=False)]
        waiting = [(cell, _span(cell, "rowspan")) for cell in own for _ in range(_span(cell, "colspan"))][::-1]
        column = 0
        while waiting or column in carried:
            cell, rows = carried.pop(column) if column in carried else waiting.pop()
            if rows > 1:
                carried[column] = cell, rows - 1
            filled = copy.copy(cell)
            filled.attrs = {}
            row.append(filled)
            column += 1


def _span(cell: Tag, name: str) -> int:
    value = str(cell.get(name, ""))
    return min(max(int(value), 1), _MAX_SPAN) if _COUNT.fullmatch(value) else 1


class _Converter(MarkdownConverter):
    """Keeps raised and lowered text as tags, which the Markdown reader knows, and drops emphasis early."""

    def convert_sup(self, el: Tag, text: str, parent_tags: Any) -> str:
        return text if "_noformat" in parent_tags else f"<{el.name}>{text}</{el.name}>"

    def convert_b(self, el: Tag, text: str, parent_tags: Any) -> str:
        return text

    convert_sub = convert_sup
    convert_strong = convert_em = convert_i = convert_b
