"""How often `sdgq eval`'s judge agrees with labels: python -m benchmarks.judge [FILE]... [--show]

A line has a `question` and an `answer`, and either a `right` and a `wrong` reply, or a `reply` and `is_right`.
The prompt was developed on benchmarks/judge.jsonl (invented, model-labelled), so that file flatters it.
"""

from contextlib import nullcontext
from pathlib import Path

import click

from benchmarks.checks import CASES, lines
from benchmarks.learning import TEACHER
from sdgq.api import judge
from sdgq.api.model_runs import ModelRuns
from sdgq.api.session import session
from sdgq.api.status import ignore
from sdgq.evaluation.questions import Question
from sdgq.evaluation.scores import Answered, by_words
from sdgq.pipeline.grounded.judges import ACCEPTS_FROM
from sdgq.worker.settings import Settings, prepare
from tests.support.processes import own_home

SETS = (CASES / "graded-replies.jsonl", Path(__file__).with_suffix(".jsonl"))


def labelled(path):
    for line in lines(path):
        question = Question(line["question"], line["answer"])
        replies = (
            [(line["reply"], line["is_right"])] if "reply" in line else [(line["right"], True), (line["wrong"], False)]
        )
        yield from ((Answered(question, reply), is_right) for reply, is_right in replies)


def agreement(cases, verdict):
    right, wrong = ([verdict[one] == label for one, is_right in cases if is_right == label] for label in (True, False))
    return f"{sum(right)} of {len(right)} right replies pass, and {sum(wrong)} of {len(wrong)} wrong ones fail"


@click.command(help=__doc__)
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--judge", "model", default=TEACHER)
@click.option("--threads", type=int)
@click.option("--cached", is_flag=True, help="Use the local Redis and its replies. By default there are none.")
@click.option("--show", is_flag=True, help="Print each reply that gets the wrong verdict.")
def main(files, model, threads, cached, show):
    sets = {path.name: list(labelled(path)) for path in files or SETS}
    with nullcontext() if cached else own_home(), session(temporary=True) as opened:
        runs = ModelRuns(opened, *prepare(Settings(model=model, threads=threads)), 1, ignore)
        chances = judge.chances(runs, (one for cases in sets.values() for one, _ in cases))
    verdicts = {one: chance >= ACCEPTS_FROM for one, chance in chances.items()}
    for name, cases in sets.items():
        click.echo(f"{name}\n  the judge: {agreement(cases, verdicts)}")
        click.echo(f"  by words:  {agreement(cases, {one: by_words(one) for one, _ in cases})}")
        for one, is_right in cases:
            if show and verdicts[one] != is_right:
                click.echo(f"    {chances[one]:.2f} {one.question.question} | {one.question.answer} | {one.reply}")


if __name__ == "__main__":
    main()
