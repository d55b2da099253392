"""The errors that users see. Each says what went wrong and what to do about it."""

from dataclasses import dataclass


class SdgqError(Exception):
    """Something failed that is no bug in sdgq, so the message alone is shown."""

    exit_code = 1


@dataclass(frozen=True)
class Problem:
    """One fault or oddity, at its place in a user's file."""

    path: str
    line: int | None
    message: str

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.message}" if place else self.message


class InputError(SdgqError):
    """A file or an option is wrong. Holds every problem found, so that all can be mended at once."""

    exit_code = 2

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = [p if isinstance(p, Problem) else Problem("", None, p) for p in problems]
        super().__init__("\n".join(map(str, self.problems)))

    @classmethod
    def at(cls, path: object, message: str, line: int | None = None) -> "InputError":
        return cls(Problem(str(path), line, message))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, SdgqError) else f"{type(error).__name__}: {error}"
