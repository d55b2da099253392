"""What was found, in words."""

from collections.abc import Sequence

from sdgq.records import Sensitive

_NOUNS = {
    "credentials": ("credential", "credentials"),
    "emails": ("e-mail address", "e-mail addresses"),
    "phones": ("phone number", "phone numbers"),
}
_FILES_SHOWN = 3


def sentences(found: Sequence[Sensitive], redact: bool) -> list[str]:
    secrets, contacts = _counted(found, "credentials"), _counted(found, "emails", "phones")
    lines = (
        secrets and f"Masked {secrets}. A run with --keep-secrets leaves credentials in.",
        contacts and (f"Masked {contacts}." if redact else f"Kept {contacts}. A run with --redact masks them."),
    )
    return list(filter(None, lines))


def _counted(found: Sequence[Sensitive], *kinds: str) -> str:
    totals = {kind: sum(getattr(one, kind) for one in found) for kind in kinds}
    what = " and ".join(f"{count:,} {_NOUNS[kind][count > 1]}" for kind, count in totals.items() if count)
    files = [one.path for one in found if any(getattr(one, kind) for kind in kinds)]
    more = f" and {len(files) - _FILES_SHOWN:,} more" if len(files) > _FILES_SHOWN else ""
    return what and f"{what} in {', '.join(files[:_FILES_SHOWN])}{more}"
