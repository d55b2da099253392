"""Plain text, for a student to read."""

from sdgq.row_types.base import RowType


class Text(RowType):
    required = ("text",)
