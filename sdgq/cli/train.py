"""The command that makes a model of a dataset."""

import shlex
from typing import Any

from sdgq.cli.flags import command
from sdgq.config.options import TrainOptions


@command(TrainOptions)
def train(given: dict[str, Any]) -> None:
    """Fine-tune a student on a dataset, and write it as a GGUF with its scores.

    DIR is an output folder. If the training is stopped, the same command goes on from where it was.
    """
    from sdgq.api.train import train
    from sdgq.cli import progress, reports

    options = TrainOptions(**given)
    with progress.bar() as show:
        report = train(options, show)
    if report["models"]:
        reports.evaluation(report | {"page": report["page"] and str(options.output / report["page"])})
    modelfile = shlex.quote(str(options.output / "Modelfile"))
    reports.say(f"Wrote {options.output / 'model.gguf'}. For Ollama: ollama create my-model -f {modelfile}")
