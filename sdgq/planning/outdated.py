"""An unfinished run that an earlier sdgq submitted may name blocks that are gone."""

from pydantic import ValidationError

from sdgq.errors import SdgqError
from sdgq.pipeline.load import build
from sdgq.records import RUN_FORMAT, RunSpec


def why_outdated(run: str, spec: RunSpec) -> str:
    """Empty if the run can go on."""
    if spec.format >= RUN_FORMAT:
        return ""
    try:
        for kind, content in spec.pipelines.items():
            build(content, kind)
    except (SdgqError, ValidationError):
        return (
            f"Run {run} is from an earlier sdgq, and this one lacks blocks of its pipeline: see CHANGELOG.md. "
            f"`sdgq collect {run} --partial` gives the rows that it has. For the rest, submit its input again, "
            "which makes a whole new run."
        )
    return ""
