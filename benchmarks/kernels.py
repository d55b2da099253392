"""Times every choice of kernels beside the one that the rule makes: python -m benchmarks.kernels MODEL"""

import click

from benchmarks.bare import every_kernel
from sdgq.teachers.llama.kernels import with_kernels
from sdgq.teachers.llama.load import backend, plan
from sdgq.teachers.llama.locate import locate
from sdgq.teachers.llama.sizing import RequestedLayout


@click.command()
@click.argument("model")
def main(model):
    """The cache is as full as a busy worker's: a long head that all requests share, and a tail of each one's own."""
    layout = plan(file := locate(model), RequestedLayout())
    chosen = with_kernels(file, layout)
    for option, rates in every_kernel(file, layout, head_tokens=896, own_tokens=96):
        mark = "  (the rule's)" if option == chosen else ""
        click.echo(f"{backend(option)}: {rates.prompt:.1f} of a prompt and {rates.decode:.1f} generated a second{mark}")


if __name__ == "__main__":
    main()
