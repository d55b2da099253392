"""What a model's header says of the memory that it needs."""

from contextlib import closing
from dataclasses import dataclass

from sdgq.teachers.llama.header import read_integers
from sdgq.teachers.llama.locate import ModelFile
from sdgq.teachers.llama.model import Model

DEFAULT_CONTEXT = 4096


@dataclass(frozen=True)
class Shape:
    weight_bytes: int
    layers: int
    heads: int
    trained_context: int
    kv_bytes_per_token: int
    state_bytes_per_slot: int
    """A slot's logits, and its recurrent state if the model has one."""
    scratch_bytes_per_token: int
    projector_bytes: int = 0
    is_recurrent: bool = False


class _Header:
    def __init__(self, numbers: dict[str, list[int]]) -> None:
        self._numbers = numbers

    def most(self, key: str, default: int = 0) -> int:
        return max(self._numbers.get(key) or [default])

    def of_layer(self, key: str, layer: int, default: int = 0) -> int:
        values = self._numbers.get(key) or [default]
        return values[layer % len(values)]


def read_shape(file: ModelFile) -> Shape:
    with closing(Model(file.parts[0], weights=False)) as model:
        header = _Header(read_integers(file.parts[0], f"{model.metadata('general.architecture')}."))
        vocabulary = model.vocabulary.size
    layers, width = header.most("block_count"), header.most("embedding_length")
    # The last layers may predict further tokens, which is not used, or read an earlier layer's cache.
    cached = layers - header.most("nextn_predict_layers") - header.most("attention.shared_kv_layers")
    recurrent = header.most("ssm.inner_size") * (header.most("ssm.state_size") + header.most("ssm.conv_kernel"))
    return Shape(
        weight_bytes=file.size,
        layers=layers,
        heads=header.most("attention.head_count"),
        trained_context=header.most("context_length") or DEFAULT_CONTEXT,
        kv_bytes_per_token=2 * sum(_kv_width(header, layer) for layer in range(cached)),
        state_bytes_per_slot=4 * (vocabulary + layers * recurrent),
        scratch_bytes_per_token=4 * (4 * width + 3 * (header.most("feed_forward_length") or 4 * width)),
        projector_bytes=file.projector.stat().st_size if file.projector else 0,
        is_recurrent=bool(recurrent),
    )


def _kv_width(header: _Header, layer: int) -> int:
    """The values that a layer keeps for each token. A recurrent one has no KV heads, or is marked."""
    heads, interval = header.of_layer("attention.head_count", layer), header.most("full_attention_interval") or 1
    if not heads or header.of_layer("attention.recurrent_layers", layer, (layer + 1) % interval):
        return 0

    def length(part: str) -> int:
        full = header.most(f"attention.{part}_length", header.most("embedding_length") // heads)
        slides = header.of_layer("attention.sliding_window_pattern", layer) == 1
        return header.most(f"attention.{part}_length_swa", full) if slides else full

    keeps_values = not header.most("attention.key_length_mla")  # Latent attention works them out from the keys.
    return header.of_layer("attention.head_count_kv", layer, heads) * (length("key") + keeps_values * length("value"))
