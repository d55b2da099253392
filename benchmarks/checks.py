"""What the rules make of pairs whose verdicts are known: python -m benchmarks.checks [--show]"""

import json
from collections import Counter

import click

from sdgq.text import answer_rules, question_rules, rules
from sdgq.text.language import detect
from sdgq.text.sentences import sentence_ranges
from tests.support.processes import CORPUS

CASES = CORPUS.parent / "cases"


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def violation(qa):
    return rules.first_violation(qa, (*question_rules.QUESTION, *answer_rules.ANSWER, answer_rules.quote_answers))


def right_pairs(path):
    """Each pair as the pipeline would see it: its sentences are the evidence, and its paragraph is the chunk."""
    for paragraph in lines(path):
        text, language = paragraph["context"], detect(paragraph["context"])
        ranges = list(sentence_ranges(text, language))
        for pair in paragraph["questions"]:
            start, end = pair["start"], pair["start"] + len(pair["answer"])
            own = [(a, b) for a, b in ranges if a < end and b > start]
            evidence = text[own[0][0] : own[-1][1]]
            yield rules.QAContext(evidence, pair["question"], pair["answer"], chunk=text, known_language=language)


def labelled_pairs(name):
    for pair in lines(CASES / name):
        evidence = pair.get("evidence") or pair["passage"]
        shape = "procedure" if "\n1. " in evidence else "prose"
        yield rules.QAContext(evidence, pair["question"], pair["answer"], shape=shape), pair["accept"]


@click.command()
@click.option("--show", is_flag=True, help="Print each pair that gets the wrong verdict.")
def main(show):
    groups = {
        path.stem: [(qa, True) for qa in right_pairs(path)] for path in sorted(CORPUS.glob("reading/languages/*"))
    }
    groups |= {name: list(labelled_pairs(name)) for name in ("pairs.jsonl", "subtle-pairs.jsonl")}
    for name, pairs in groups.items():
        total, met = Counter(), Counter()
        for qa, accept in pairs:
            total[accept] += 1
            met[accept] += (is_met := (violation(qa) is None) == accept)
            if show and not is_met:
                click.echo(f"  {violation(qa)}: {qa.question} | {qa.answer}")
        caught = f", and {met[False]} of {total[False]} wrong ones are caught" if total[False] else ""
        click.echo(f"{name}: {met[True]} of {total[True]} right pairs pass ({met[True] / total[True]:.0%}){caught}")


if __name__ == "__main__":
    main()
