"""An output folder's `manifest.json`, which lists the files in it that are sdgq's."""

import json
from pathlib import Path
from typing import Any

FILE = "manifest.json"
GENERATOR = "sdgq"
MODEL = "model"


def read(folder: Path) -> dict[str, Any] | None:
    """None unless sdgq wrote the folder."""
    try:
        manifest = json.loads((folder / FILE).read_bytes())
        if manifest["generator"] != GENERATOR or "format_version" not in manifest:
            return None
        inside = [name for name in manifest["files"] if not Path(name).is_absolute() and ".." not in Path(name).parts]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return dict(manifest, files=inside)


def is_of_a_model(manifest: dict[str, Any]) -> bool:
    """Any other is of a dataset."""
    return manifest.get("holds") == MODEL
