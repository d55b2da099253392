"""Plain text, for a student to read."""

from sdgq.samples.base import RowType


class Text(RowType):
    required = ("text",)
