"""What a vision model has read in pictures. The output folder keeps it, so that a refresh reads only the new ones."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from sdgq.collector import archive
from sdgq.errors import InputError
from sdgq.hashing import digest
from sdgq.producer.documents.cleaning import cleaned
from sdgq.producer.documents.read import read_markdown
from sdgq.producer.vision import Caption
from sdgq.sensitive.masking import Masking


class Captions:
    def __init__(self, ask: Caption, output: Path) -> None:
        self._ask, self._output = ask, output
        self._used: dict[str, str] = {}

    def __call__(self, model: str, pictures: Sequence[tuple[bytes, bool]]) -> list[str]:
        keys = [digest(Path(model).name, sha256(png).hexdigest(), is_scan) for png, is_scan in pictures]
        new = {key: picture for key, picture in zip(keys, pictures, strict=True) if key not in self._earlier}
        read = dict(zip(new, self._ask(model, list(new.values())), strict=True)) if new else {}
        self._used |= {key: read[key] if key in read else self._earlier[key] for key in keys}
        return [self._used[key] for key in keys]

    def to_keep(self, masking: Masking) -> dict[str, str]:
        """They are as the model wrote them, so one that has anything to mask is read again next time."""
        return {key: text for key, text in self._used.items() if text and not _needs_masking(text, masking)}

    @cached_property
    def _earlier(self) -> dict[str, str]:
        with suppress(InputError):
            return {key: text for run in archive.read(self._output)[0] for key, text in run.spec.captions.items()}
        return {}


def _needs_masking(text: str, masking: Masking) -> bool:
    """As plain text, or as a document, where a table's header can show that a cell is a password."""
    found = cleaned(read_markdown(text), masking)[1]
    return masking.apply(text)[0] != text or bool(found.total() if masking.redact else found["credentials"])
