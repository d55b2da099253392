"""One table, drawn in each of the ways in which makers rule, shade and align theirs."""

from itertools import accumulate

ROWS_RULED = ["grid", "one path", "boxes", "double", "rows", "inner rows", "zebra", "shaded columns", "some uprights"]
ROWS_UNRULED = ["uprights", "header rule", "bare"]
SIZE, LEADING = 8, 10


def drawn_table(rows, widths, style, top=700, align=0.0, by_line=False, headed=1):
    """A cell of "<" is merged with the one to its left, and one of "^" with the one above. A / breaks a line.

    `align` is 0 for the left, 0.5 for the middle and 1 for the right. It holds for all columns but the first.
    """
    rows = [row.split("|") for row in rows]
    xs = list(accumulate(widths, initial=50))
    heights = [6 + LEADING * max(cell.count("/") + 1 for cell in row) for row in rows]
    ys = list(accumulate(heights, lambda y, height: y - height, initial=top))
    cells = list(_cells(rows, xs, ys))
    texts = []
    for text, (left, high, right, low) in cells:
        parts = text.split("/") if text else []
        # Only rules can show that a name in the middle is for several rows.
        drop = (high - low - 6 - LEADING * len(parts)) / 2 if style in ("grid", "boxes", "double", "one path") else 0
        for index, part in enumerate(parts):
            is_group = high == top and not (left in xs[:1] or xs[xs.index(left) + 1] == right)
            x = left + 3 + (0.5 if is_group else align * (left > 50)) * (right - left - 6 - 0.56 * SIZE * len(part))
            texts.append((x, high - drop - LEADING * (index + 1), SIZE, "!" * (high > ys[headed]) + part))
    boxes = [box for _, box in cells]
    return [*_edges(style, boxes, xs, ys, headed), *(sorted(texts, key=lambda t: (-t[1], t[0])) if by_line else texts)]


def _cells(rows, xs, ys):
    for r, row in enumerate(rows):
        for c, text in enumerate(row):
            if text not in ("<", "^"):
                width = next((n for n, cell in enumerate(row[c + 1 :], 1) if cell != "<"), len(row) - c)
                height = next((n for n, below in enumerate(rows[r + 1 :], 1) if below[c] != "^"), len(rows) - r)
                yield text, (xs[c], ys[r], xs[c + width], ys[r + height])


def _edges(style, boxes, xs, ys, headed):
    def line(x1, y1, x2, y2):
        return f"{x1} {y1} m {x2} {y2} l"

    def shade(grey, left, high, right, low):
        return f"q {grey} g {left} {low} {right - left} {high - low} re f Q"

    def stroked(lines):
        return [f"0.5 w {one} S" for one in lines]

    floors = [line(xs[0], ys[0], xs[-1], ys[0]), *(line(left, low, right, low) for left, _, right, low in boxes)]
    walls = [line(x, high, x, low) for left, high, right, low in boxes for x in (left, right)]
    across = [line(xs[0], y, xs[-1], y) for y in ys]
    few = [across[0], across[headed], across[-1]] if headed else across[-1:]
    return {
        "grid": stroked(floors + walls),
        "one path": stroked([" ".join(floors + walls)]),
        "boxes": stroked(f"{a} {d} {c - a} {b - d} re" for a, b, c, d in boxes),
        "double": stroked(f"{a + 1} {d + 1} {c - a - 2} {b - d - 2} re" for a, b, c, d in boxes),
        "rows": stroked(across),
        "inner rows": stroked(across[1:-1]),
        "zebra": [shade(0.9, xs[0], ys[n], xs[-1], ys[n + 1]) for n in range(0, len(ys) - 1, 2)],
        "shaded columns": [shade(0.9, xs[n], ys[0], xs[n + 1], ys[-1]) for n in range(1, len(xs) - 1, 2)]
        + stroked(across),
        "some uprights": stroked(floors + [w for w in walls if float(w.split()[0]) in (*xs[:2], *xs[-2:])]),
        "uprights": stroked(few + walls),
        "header rule": stroked(few),
        "bare": [],
    }[style]
