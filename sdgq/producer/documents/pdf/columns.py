"""The columns of a PDF's table, from how far its cells reach."""

from sdgq.producer.documents.pdf.lines import Line

Cell = list[Line]
GridRow = list[Cell]
Interval = tuple[float, float]
"""Left and right."""


def columns_of(run: list[GridRow]) -> list[Interval]:
    columns: list[Interval] = []
    for interval in (interval_of(cell) for row in sorted(run, key=len, reverse=True) for cell in row):
        hits = [column for column in columns if overlap(interval, column)]
        if len(hits) < 2:
            columns = [column for column in columns if column not in hits] + [_union([interval, *hits])]
    if len(run[0]) < len(columns) and _keeps_apart(run, merged := _by_header(run[0], columns)):
        return merged
    return sorted(columns)


def _by_header(header: GridRow, columns: list[Interval]) -> list[Interval]:
    """A header that is set to the left does not reach over figures that are set to the right."""
    merged = {head: head for head in sorted(map(interval_of, header))}
    for column in columns:
        head = max((head for head in merged if head[0] < column[1]), default=min(merged))
        merged[head] = _union([merged[head], column])
    return list(merged.values())


def placed_in(row: GridRow, columns: list[Interval]) -> GridRow:
    placed: GridRow = [[] for _ in columns]
    for cell in row:
        left, right = interval_of(cell)
        distances = [max(column[0] - right, left - column[1], 0) for column in columns]
        placed[distances.index(min(distances))] += cell
    return placed


def fits(run: list[GridRow], columns: list[Interval]) -> bool:
    is_in_one = all(sum(overlap(interval_of(cell), column) for column in columns) == 1 for row in run for cell in row)
    return is_in_one and _keeps_apart(run, columns)


def _keeps_apart(run: list[GridRow], columns: list[Interval]) -> bool:
    return all(sum(map(bool, placed_in(row, columns))) == len(row) for row in run)


def interval_of(cell: Cell) -> Interval:
    return min(line.left for line in cell), max(line.right for line in cell)


def overlap(one: Interval, other: Interval) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _union(intervals: list[Interval]) -> Interval:
    return min(left for left, _ in intervals), max(right for _, right in intervals)
