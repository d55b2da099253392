"""A converted model's tokens and logits beside transformers': python -m benchmarks.conversion MODEL [QUANT]...

It needs `pip install '.[train]'`.
"""

from contextlib import closing

import click
import numpy as np

from sdgq.teachers.llama.context import BatchChunk, Context, Layout
from sdgq.teachers.llama.locate import locate
from sdgq.teachers.llama.model import Model

TEXT = (
    "The Kestrel pump moves 1,042.5 litres a minute, and mustn't run dry.\n\n"
    "```sh\nkestrel stop --force  # 3 µA\n```\n\nDie Pumpe fördert Wasser. ポンプは水を送る。 "
    "If the lamp on the pump turns red, close the inlet valve, wait until the motor has cooled, and start it again."
)


def reference(name, text=TEXT):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokens = AutoTokenizer.from_pretrained(name).encode(text)
    with torch.no_grad():
        logits = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)(torch.tensor([tokens])).logits
    return tokens, logits[0].numpy()


def converted(name, text=TEXT):
    with closing(Model(locate(name).parts[0])) as model:
        tokens = model.vocabulary.tokenize(text)
        layout = Layout(concurrency=len(tokens), slots=len(tokens), context=256, cells=256, threads=1)
        with closing(Context(model, layout)) as context:
            [last] = context.decode([BatchChunk(0, 0, tokens, True, wants_all_logits=True)])
            return tokens, np.stack([context.logits(row).copy() for row in range(last + 1 - len(tokens), last + 1)])


@click.command(help=__doc__)
@click.argument("model")
@click.argument("quants", nargs=-1)
def main(model, quants):
    tokens, expected = reference(model)
    for quant in quants or ["F16"]:
        own, logits = converted(f"{model}:{quant}")
        if own != tokens:
            raise click.ClickException(f"The tokens differ: {own} against {tokens}")
        correlations = [np.corrcoef(pair)[0, 1] for pair in zip(logits, expected, strict=True)]
        same = (logits.argmax(1) == expected.argmax(1)).sum()
        click.echo(
            f"{quant}: the same {len(tokens)} tokens. The logits correlate at {np.mean(correlations):.6f} "
            f"({min(correlations):.6f} at worst), and the likeliest token is the same at {same} places."
        )


if __name__ == "__main__":
    main()
