"""Settings that fit the model to the machine, worked out before any weight is loaded."""

from dataclasses import dataclass, replace

from sdgq.errors import InputError
from sdgq.teachers.llama.context import BATCH_TOKENS, Layout
from sdgq.teachers.llama.shape import DEFAULT_CONTEXT, Shape

_MOST_SLOTS = 256
"""llama.cpp's limit."""
_FEWEST_SPARE, _MOST_SPARE = 8, 32
_MOST_CONCURRENCY = _MOST_SLOTS - _FEWEST_SPARE
_CPU_CONCURRENCY = 32
_FULL_BATCH = 16
"""Beyond this, further requests at once gain little, and are the first thing to give up for memory."""
_GPU_CONCURRENCY = 64
_CELLS_PER_REQUEST = 768
_POOLED_CONTEXT = 2048
_PROCESS_BYTES = 200e6
_DEFAULT_SHARE = 0.75
"""Defaults leave a quarter of the free memory to the rest of the machine."""
_GPU_SHARE = 0.9
_SMALLER = "Use a smaller model or quantization, or fewer --workers."
_NEXT_TO_NOTHING = 0.01


@dataclass(frozen=True)
class Machine:
    """One worker's share of the hardware."""

    cores: int
    memory: float
    gpu_memory: float = 0
    shares_memory: bool = False
    """The GPU's memory is a part of `memory`."""


@dataclass(frozen=True)
class RequestedLayout:
    """What the user asked for. The rest is chosen."""

    concurrency: int | None = None
    context: int | None = None
    threads: int | None = None
    gpu_layers: int | None = None
    batch_invariant: bool = False
    flash_attention: bool | None = None
    kv_type: str | None = None
    repack: bool | None = None


def memory_needed(shape: Shape, layout: Layout) -> float:
    """The formula in docs/models.md."""
    # Flash attention never stores the scores. Without it, a token has one for every cell of its buffer.
    scores = (
        4
        * shape.heads
        * (layout.context if layout.batch_invariant else layout.cells * (layout.flash_attention is False))
    )
    return (
        _PROCESS_BYTES
        + shape.weight_bytes
        + shape.projector_bytes
        + layout.cells * shape.kv_bytes_per_token
        + layout.slots * shape.state_bytes_per_slot
        + BATCH_TOKENS * (shape.scratch_bytes_per_token + scores)
    )


def refuse_too_large(weight_bytes: float, machine: Machine) -> None:
    """For a model that is yet to be downloaded, of which only the size is known."""
    room = machine.memory + (0 if machine.shares_memory else machine.gpu_memory)
    if (needed := _PROCESS_BYTES + weight_bytes) > room:
        raise InputError(
            f"With this model, a worker needs over {needed / 1e9:.1f} GB of memory, and {room / 1e9:.1f} GB is free. "
            f"{_SMALLER}"
        )


def choose_layout(shape: Shape, machine: Machine, wanted: RequestedLayout) -> Layout:
    # The default context never depends on free memory: it decides where a long reply is cut.
    context = wanted.context or min(shape.trained_context, DEFAULT_CONTEXT)
    if context > shape.trained_context:
        raise InputError(f"The model was trained on {shape.trained_context} tokens. Set --ctx to that or less.")
    if (wanted.concurrency or 0) > _MOST_CONCURRENCY:
        raise InputError(
            f"One worker runs {_MOST_CONCURRENCY} requests at most. Lower --concurrency, and add --workers."
        )
    if wanted.batch_invariant and (wanted.flash_attention or wanted.repack or wanted.kv_type not in (None, "f16")):
        raise InputError("--deterministic chooses the kernels. Leave out --flash-attention, --kv-type and --repack.")
    usual = _GPU_CONCURRENCY if machine.gpu_memory and wanted.gpu_layers != 0 else _CPU_CONCURRENCY
    usual = _FULL_BATCH if wanted.batch_invariant else usual  # There, each costs a whole context.
    options = [_layout(shape, machine, wanted, n, context) for n in range(wanted.concurrency or usual, 0, -1)]
    fitting = [option for option in options if _host_bytes(shape, machine, option) <= machine.memory]
    if not fitting or (wanted.concurrency and fitting[0] != options[0]):
        raise InputError(_too_large(shape, machine, wanted, options[0 if wanted.concurrency else -1], fitting))
    layout = options[0] if wanted.concurrency else _best(shape, machine, fitting)
    if _gpu_bytes(shape, layout) > machine.gpu_memory:
        raise InputError(
            f"With --gpu-layers {layout.gpu_layers} and --concurrency {layout.concurrency}, a worker needs "
            f"{_gpu_bytes(shape, layout) / 1e9:.1f} GB on the GPU, and {machine.gpu_memory / 1e9:.1f} GB is free. "
            f"--gpu-layers {_layers_that_fit(shape, machine, layout)} would fit."
        )
    return layout


def _best(shape: Shape, machine: Machine, fitting: list[Layout]) -> Layout:
    """Of those that leave some room, or that take no more than the last and smallest does."""

    def is_roomy(option: Layout) -> bool:
        on_host = _host_bytes(shape, machine, option) <= _DEFAULT_SHARE * machine.memory
        return on_host and option.gpu_layers <= _layers_that_fit(shape, machine, option)

    least = (1 + _NEXT_TO_NOTHING) * memory_needed(shape, fitting[-1])
    roomy = [option for option in fitting if is_roomy(option) or memory_needed(shape, option) <= least]
    # Layers on the GPU are worth more than further requests at once, down to a full batch.
    return max(roomy, key=lambda o: (min(o.concurrency, _FULL_BATCH), o.gpu_layers, o.concurrency))


def pooling_layout(shape: Shape, machine: Machine, wanted: RequestedLayout) -> Layout:
    """For an embedding or ranking model, which keeps no text beyond its batch. Batch-invariant, each goes alone."""
    context = min(wanted.context or _POOLED_CONTEXT, shape.trained_context)
    layout = _layout(shape, machine, wanted, wanted.concurrency or _FULL_BATCH, context)
    return replace(layout, slots=1 if wanted.batch_invariant else min(context, _GPU_CONCURRENCY), cells=context)


def spare_slots(concurrency: int) -> int:
    """They keep the head of each stage's prompt, and a section from its first try to its second.

    More would save little, and attention passes over every cell that they hold.
    """
    return min(max(concurrency, _FEWEST_SPARE), _MOST_SPARE, _MOST_SLOTS - concurrency)


def _layout(shape: Shape, machine: Machine, wanted: RequestedLayout, concurrency: int, context: int) -> Layout:
    # A slot costs little, unless it has a recurrent state or a buffer of its own.
    spare = _FEWEST_SPARE if shape.is_recurrent else spare_slots(concurrency)
    slots = concurrency + (min(concurrency + 1, 4) if wanted.batch_invariant else spare)
    cells = (
        slots * _padded(context) if wanted.batch_invariant else _padded(max(context, concurrency * _CELLS_PER_REQUEST))
    )
    layout = Layout(
        concurrency, slots, context, cells, wanted.threads or machine.cores, batch_invariant=wanted.batch_invariant
    )
    layout = replace(layout, flash_attention=wanted.flash_attention, kv_type=wanted.kv_type, repack=wanted.repack)
    is_open = wanted.gpu_layers is None or wanted.gpu_layers < 0
    layers = _layers_that_fit(shape, machine, layout) if is_open else wanted.gpu_layers or 0
    return replace(layout, gpu_layers=min(layers, _every_layer(shape)) if machine.gpu_memory else 0)


def _every_layer(shape: Shape) -> int:
    return shape.layers + 1  # The output counts as one.


def _layers_that_fit(shape: Shape, machine: Machine, layout: Layout) -> int:
    room = max(0.0, _GPU_SHARE * machine.gpu_memory - shape.projector_bytes)
    return int(_every_layer(shape) * room / (memory_needed(shape, layout) - shape.projector_bytes))


def _padded(tokens: int) -> int:
    return -(-tokens // 256) * 256


def _gpu_bytes(shape: Shape, layout: Layout) -> float:
    """With the first layer, the whole projector goes there."""
    in_layers = memory_needed(shape, layout) - _PROCESS_BYTES - shape.projector_bytes
    return shape.projector_bytes + in_layers * layout.gpu_layers / _every_layer(shape) if layout.gpu_layers else 0


def _host_bytes(shape: Shape, machine: Machine, layout: Layout) -> float:
    return memory_needed(shape, layout) - (0 if machine.shares_memory else _gpu_bytes(shape, layout))


def _too_large(shape: Shape, machine: Machine, wanted: RequestedLayout, asked: Layout, fitting: list[Layout]) -> str:
    remedy = _SMALLER
    if fitting:
        remedy = f"--concurrency {fitting[0].concurrency} would fit."
    else:
        for context in (2**power for power in range(asked.context.bit_length() - 1, 9, -1)):
            if _host_bytes(shape, machine, _layout(shape, machine, wanted, 1, context)) <= machine.memory:
                remedy = f"--concurrency 1 --ctx {context} would fit."
                break
    needed = _host_bytes(shape, machine, asked)
    return (
        f"With --concurrency {asked.concurrency} and --ctx {asked.context}, a worker needs "
        f"{needed / 1e9:.1f} GB of memory, and {machine.memory / 1e9:.1f} GB is free. {remedy}"
    )
