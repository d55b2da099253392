"""The dataset card. Its metadata also tells `datasets` where the data is and what types it has."""

import re
from copy import deepcopy

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from sdgq.collector.export.files import Configuration
from sdgq.files.inert import inert
from sdgq.records import Columns

CSV_OPTIONS: Columns = {"keep_default_na": False, "na_values": [""]}
"""For `datasets`, which would read the texts `NA` and `None` as missing."""
_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M", "100M<n<1B")


def render(title: str, manifest: Columns, configurations: list[Configuration], checksum: str) -> str:
    body = template(__package__).render(manifest, title=title, configurations=configurations)
    return (
        f"---\n{yaml.safe_dump(_metadata(title, manifest, configurations, checksum), sort_keys=False)}---\n\n{body}\n"
    )


def template(package: str) -> Template:
    """The package's `card.md`. Its filters keep users' text from being read as Markdown."""
    templates = Environment(
        loader=PackageLoader(package), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters.update(text=_text, fenced=_fenced)
    return templates.get_template("card.md")


def _metadata(title: str, manifest: Columns, configurations: list[Configuration], checksum: str) -> Columns:
    extension = manifest["options"]["file_type"]
    # `datasets` keys its cache by a config and the folder's name, not by the files, and would load earlier rows.
    shared: Columns = {"description": f"Data checksum {checksum}"}
    shared |= CSV_OPTIONS if extension == "csv" else {}
    files = {one.name: [{"split": split, "path": path} for split, path in one.files.items()] for one in configurations}
    metadata: Columns = {
        "pretty_name": " ".join(inert(title).split()),
        "task_categories": ["text-generation"],
        "annotations_creators": ["machine-generated"],
        "size_categories": [_SIZES[max(len(str(manifest["counts"]["rows"])) - 3, 0)]],
        "tags": ["synthetic", "sdgq"],
        "configs": [{"config_name": name, **deepcopy(shared), "data_files": paths} for name, paths in files.items()],
    }
    if extension != "parquet":
        # These files state no types, and a guess from their first rows may not fit the rest.
        from datasets import Features

        features = {one.name: Features.from_arrow_schema(one.schema)._to_yaml_list() for one in configurations}
        metadata["dataset_info"] = [{"config_name": name, "features": own} for name, own in features.items()]
    return metadata


def _text(value: object) -> str:
    """Shown as typed, on one line, and never read as Markdown or HTML."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(inert(str(value)).split()))


def _fenced(text: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}\n{inert(text).strip()}\n{fence}"
