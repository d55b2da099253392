"""The page with a report's scores, and each miss beside its evidence. It needs no network and no script."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from sdgq.evaluation import table
from sdgq.records import Columns


def render(report: Columns) -> str:
    # The second has the style of a dataset's report.
    loader = ChoiceLoader([PackageLoader("sdgq.evaluation"), PackageLoader("sdgq.collector.export")])
    template = Environment(loader=loader, undefined=StrictUndefined, autoescape=True).get_template("scores.html")
    return template.render(report, heading=table.heading(report), rows=table.rows(report), named=table.named(report))
