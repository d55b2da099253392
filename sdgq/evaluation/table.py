"""A report's scores as plain text, for the terminal, the page and a model card."""

from sdgq.errors import counted
from sdgq.evaluation.questions import TESTS
from sdgq.records import Columns


def heading(report: Columns) -> str:
    judged = (
        f"The judge is {report['judge']}." if report["judge"] else "With no judge, replies are scored by their words."
    )
    return f"{counted(report['models'][0]['questions'], 'question')}{TESTS[report['tests']]} {judged}"


def named(report: Columns) -> list[tuple[str, Columns]]:
    """The models in their order, and last the mark to reach."""
    reading = [("the base with the passage", report["with_passage"])] if report["with_passage"] else []
    return [(one["model"], one) for one in report["models"]] + reading


def rows(report: Columns) -> list[list[str]]:
    """The first has the headers. A column that would be empty is left out."""
    cells = [{"model": name} | _cells(scores, bool(report["judge"])) for name, scores in named(report)]
    headers = [header for header in cells[0] if any(row[header] for row in cells)]
    return [headers, *([row[header] for header in headers] for row in cells)]


def _cells(scores: Columns, is_judged: bool) -> dict[str, str]:
    made_up, general = scores["made_up"], scores["general"]
    return {
        "right": _share(scores["correct"], scores["interval"]),
        "word overlap": f"{scores['overlap']:.0%}" if is_judged else "",
        "made up": _share(made_up["share"], made_up["interval"]) if made_up else "",
        "general tasks": _share(general["correct"], general["interval"]),
        "kept": "" if general["kept"] is None else f"{general['kept']:.0%}",
    }


def _share(share: float, interval: tuple[float, float]) -> str:
    return f"{share:.0%} ({100 * interval[0]:.0f} to {100 * interval[1]:.0f})"
