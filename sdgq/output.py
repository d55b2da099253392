"""Text on its way to a terminal, a log or Redis. It all passes `safe`, which takes out secrets and escape codes."""

import logging
import re
import sys

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_SURELY_SECRET = 8
"""A shorter key is mostly a word that a local server wants in a key's place, and messages need that word."""
_secrets: set[str] = set()


def keep_secret(*values: str | None) -> None:
    _secrets.update(filter(None, values))


def safe(text: str, shortest_secret: int = _SURELY_SECRET) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        if len(secret) >= _SURELY_SECRET:
            text = text.replace(secret, "***")
        elif len(secret) >= shortest_secret:
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
    return _CONTROL.sub("\ufffd", text)


def redact(url: str) -> str:
    """A Redis URL without its password, fit to be shown."""
    return re.sub(r"(?i)(password|api[-_]?key|token)=[^&]*", r"\1=***", re.sub(r"(?<=://).*@", "***@", url))


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"


def log_to_stderr() -> None:
    log = logging.getLogger("sdgq")
    log.handlers, log.level = [_Stderr()], logging.INFO


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # `sys.stderr` is looked up each time, since a progress bar takes it over.
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(safe(prefix + self.format(record)), file=sys.stderr, flush=True)
