"""Gathers the problems of one file, so that reading goes on and all can be mended at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sdgq.errors import InputError, Problem


@dataclass(frozen=True)
class Report:
    path: str
    warnings: list[Problem]
    errors: list[Problem]

    def warn(self, message: str, line: int | None = None) -> None:
        self.warnings.append(Problem(self.path, line, message))

    def error(self, message: str, line: int | None = None) -> None:
        self.errors.append(Problem(self.path, line, message))

    @contextmanager
    def catching(self, line: int | None = None) -> Iterator[None]:
        """Records an `InputError` as this file's, at `line` unless it has a line of its own."""
        try:
            yield
        except InputError as error:
            for problem in error.problems:
                self.error(problem.message, problem.line or line)
