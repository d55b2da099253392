"""An HTML table's cells, each in every place that it covers, so that no value slides under another header."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborNode as Node

_MAX_SPAN = 100


def is_layout(table: Node) -> bool:
    has_parts = len(table.css("table, h1, h2, pre")) > 1 and table.css_first("td table, td h1, td h2") is not None
    return has_parts or table.attrs.get("role") == "presentation" or len(table.css("td, th")) == 1


def number(node: Node, attribute: str, default: int) -> int:
    value = node.attrs.sget(attribute).strip()
    return int(value) if re.fullmatch("[0-9]{1,9}", value) else default


def grid_of(
    table: Node, text_of: Callable[[Node], str], leaves_out: Callable[[Node], bool]
) -> tuple[list[list[str]], int | None]:
    """The rows, and how many of them the markup gives the header, if it says."""
    groups = [group for group in table.iter() if group.tag in ("thead", "tbody", "tfoot") and not leaves_out(group)]
    groups.sort(key=lambda group: group.tag == "tfoot")  # HTML 4 has it before the body.
    rows = [_cells(row) for group in groups for row in group.iter() if row.tag == "tr" and not leaves_out(row)]
    grid: list[list[str]] = []
    carried: dict[int, tuple[str, int]] = {}
    for cells in rows:
        own = [("" if leaves_out(cell) else text_of(cell), cell) for cell in cells]
        waiting = [(text, _span(cell, "rowspan")) for text, cell in own for _ in range(_span(cell, "colspan"))][::-1]
        line: list[str] = []
        while waiting or any(column >= len(line) for column in carried):
            text, height = carried.pop(len(line)) if len(line) in carried else waiting.pop() if waiting else ("", 1)
            if height > 1:
                carried[len(line)] = text, height - 1
            line.append(text)
        grid.append(line)
    return grid, _merged_header(rows, grid) or _is_headed([cells for cells in rows if len(cells) > 1])


def _cells(row: Node) -> list[Node]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th")]


def _span(cell: Node, attribute: str) -> int:
    return min(max(number(cell, attribute, 1), 1), _MAX_SPAN)


def _merged_header(rows: list[list[Node]], grid: list[list[str]]) -> int:
    """A name that reaches down beside a group's name shows where the header ends, even if its last row is figures."""
    titles = 0
    for cells, texts in zip(rows, grid, strict=True):
        if len(set(texts) - {""}) > 1:
            height = max(_span(cell, "rowspan") for cell in cells)
            has_group = any(_span(cell, "colspan") > 1 and _span(cell, "rowspan") < height for cell in cells)
            return titles + height if has_group and not any(text[:1].isdigit() for text in texts) else 0
        titles += any(texts)
    return 0


def _is_headed(rows: list[list[Node]]) -> bool | None:
    if not rows:
        return None
    filled = [cell for cell in rows[0] if cell.text().strip()]
    if filled and all(map(_stands_out, filled)):
        return True
    # Markdown's way to have no header is a blank one. Keys stand out beside their values.
    has_keys = all(cells[0].tag == "th" for cells in rows) and bool(rows[0][0].text().strip())
    return False if has_keys or (not filled and len(rows[0]) == 2) else None


def _stands_out(cell: Node) -> bool:
    bold = "".join(node.text() for node in cell.css("b, strong"))
    is_in_head = bool(cell.parent and cell.parent.parent and cell.parent.parent.tag == "thead")
    return cell.tag == "th" or is_in_head or bold.split() == cell.text().split()
