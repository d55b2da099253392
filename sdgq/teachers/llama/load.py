"""Loading a model file as a teacher."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

from sdgq.records import Identity
from sdgq.teachers.llama import amx, hardware, native
from sdgq.teachers.llama.abilities import abilities_of, pooling_of
from sdgq.teachers.llama.context import Context, Layout
from sdgq.teachers.llama.encoder import LlamaEncoder
from sdgq.teachers.llama.engine import LlamaTeacher
from sdgq.teachers.llama.huge_pages import ask_for_huge_pages
from sdgq.teachers.llama.invariance import is_batch_invariant
from sdgq.teachers.llama.kernels import FULL_BATCH_COST, with_kernels
from sdgq.teachers.llama.locate import ModelFile
from sdgq.teachers.llama.measurements import remembered
from sdgq.teachers.llama.model import Model
from sdgq.teachers.llama.pooling import PoolingContext
from sdgq.teachers.llama.shape import read_shape
from sdgq.teachers.llama.sizing import Machine, RequestedLayout, choose_layout, pooling_layout
from sdgq.waits import waiting

log = logging.getLogger(__name__)


def machine_for(workers: int) -> Machine:
    return Machine(
        cores=max(1, hardware.physical_cores() // workers),
        memory=hardware.free_memory() / workers,
        gpu_memory=sum(gpu.free_bytes for gpu in native.gpus()) / workers,
        shares_memory=any(gpu.shares_memory for gpu in native.gpus()),
    )


def plan(file: ModelFile, wanted: RequestedLayout, workers: int = 1) -> Layout:
    """The layout for each of `workers` processes that share this machine."""
    machine, shape = machine_for(workers), read_shape(file)
    if pooling_of(file) is not None:
        return pooling_layout(shape, machine, wanted)
    return choose_layout(shape, machine, wanted)


def backend(layout: Layout) -> str:
    place = f"{native.gpus()[0].backend}, {layout.gpu_layers} layers" if layout.gpu_layers else "CPU"
    return ", ".join([place, *layout.kernels()])


def load(file: ModelFile, layout: Layout) -> LlamaTeacher | LlamaEncoder:
    if (pooling := pooling_of(file)) is None:
        return _load_generator(file, layout)
    with waiting(f"Loading {file.name}"):
        repack = layout.repack is not False and amx.may_repack(file)
        model = Model(file.parts[0], gpu_layers=layout.gpu_layers, repack=repack)
    return LlamaEncoder(PoolingContext(model, layout, pooling, file.parts[0]), _identity_of_loaded(file, layout, model))


def _load_generator(file: ModelFile, layout: Layout) -> LlamaTeacher:
    if layout.batch_invariant:
        # Tiled and repacked kernels are chosen by the size of the batch. llama.cpp reads this once.
        os.environ["GGML_CPU_TILED_MM"] = "0"
    with waiting(f"Loading {file.name}"):
        layout = with_kernels(file, layout)
        model = Model(file.parts[0], gpu_layers=layout.gpu_layers, repack=bool(layout.repack))
        if file.adapter:
            model.load_adapter(file.adapter)
        context = Context(model, layout)
    singly = layout.batch_invariant and not _passes_start_up_test(file, context)
    if singly:
        log.warning(
            "Batching changes this model's output on this hardware. "
            "To stay deterministic, this worker runs requests singly and shares no prefixes."
        )
        context.close()
        context = Context(model, replace(layout, concurrency=1, slots=1, cells=layout.cells // layout.slots))
    ask_for_huge_pages()
    teacher = LlamaTeacher(context, _identity_of_loaded(file, layout, model), not singly, file.projector)
    teacher.meter.full_batch_cost = None if layout.gpu_layers or layout.batch_invariant else FULL_BATCH_COST
    return teacher


def _passes_start_up_test(file: ModelFile, context: Context) -> bool:
    def test() -> bool:
        # OpenMP keeps a team for each thread that has used it, until that thread ends. With more members than cores,
        # they sleep at every barrier where they would spin, and the engine's thread would run at half its speed.
        with waiting("Testing that batching leaves the model's output as it is"), ThreadPoolExecutor(1) as passing:
            return passing.submit(is_batch_invariant, context).result()

    # A build says which of a CPU's kernels run, but not which of a GPU's.
    layout = context.layout
    return test() if layout.gpu_layers else remembered(test, "invariance", file.fingerprint(), repr(layout))


def identity(file: ModelFile, layout: Layout) -> Identity:
    return Identity(
        name=file.name, fingerprint=file.fingerprint(), deterministic=layout.batch_invariant, context=layout.context
    )


def _identity_of_loaded(file: ModelFile, layout: Layout, model: Model) -> Identity:
    known = {"parameters": model.parameters, "projector": file.projector_fingerprint()}
    return identity(file, layout).model_copy(update=known | {"abilities": abilities_of(file, model)})


def abilities(file: ModelFile) -> tuple[str, ...]:
    with closing(Model(file.parts[0], weights=False)) as model:
        return abilities_of(file, model)
