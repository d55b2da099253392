"""GGUF files of any shape with random weights: tiny ones for tests, and large ones for speed and memory."""

import re
import struct
import tempfile
from pathlib import Path

import click
import gguf
import numpy as np
from gguf import GGUFValueType as Kind

from sdgq.teachers.llama.convert import QUANTS, quantize, write

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SPECIAL = ["<unk>", "<s>", "</s>", "<|im_start|>", "<|im_end|>", "<|eot_id|>"]
_PLAIN = re.compile("[Ġ▁A-Za-z0-9,.]+")
SHAPES = {
    "1b": {"layers": 16, "width": 2048, "heads": 32, "kv_heads": 8, "hidden": 8192, "vocabulary": 49152},
    # SmolLM3-3B's matrices.
    "3b": {"layers": 36, "width": 2048, "heads": 16, "kv_heads": 4, "hidden": 11008, "vocabulary": 128256},
    # Qwen3-4B's matrices. Its heads are wider than width / heads.
    "4b": {"layers": 36, "width": 2560, "heads": 32, "kv_heads": 8, "hidden": 9728, "vocabulary": 151936, "head": 128},
    "7b": {"layers": 32, "width": 4096, "heads": 32, "kv_heads": 8, "hidden": 14336, "vocabulary": 32000},
}


def random_model(
    path, arch="llama", quant="Q8_0", template=CHATML, words=(), window=32, special=(), like=None, **shape
):
    """`arch` is llama, gemma2 (a sliding window), mamba (recurrent) or jamba (hybrid).

    `like` is a GGUF file whose tokenizer it takes. It then writes only ASCII, and ends no line by choice.
    """
    shape = {"layers": 2, "width": 256, "heads": 4, "kv_heads": 2, "hidden": 256, "vocabulary": 512} | shape
    shape.setdefault("head", shape["width"] // shape["heads"])
    with tempfile.TemporaryDirectory(dir=Path(path).parent) as scratch:
        writer = gguf.GGUFWriter(Path(scratch, "unquantized.gguf"), arch)
        if like:
            is_plain = _copy_vocabulary(writer, like)
            shape["vocabulary"] = len(is_plain)
        else:
            _add_vocabulary(writer, shape["vocabulary"], words, template, [*SPECIAL, *special])
        _add_shape(writer, arch, window, **shape)
        rng, made = np.random.default_rng(0), {}
        for name, size in _tensors(arch, **shape):
            # Large models use each matrix again in every layer, which costs a benchmark nothing and saves minutes.
            reuse = size if shape["width"] > 1024 else name
            if reuse not in made:
                made[reuse] = _weights(rng, name, size)
            is_limited = like and name == "output.weight"
            writer.add_tensor(name, np.where(is_plain[:, None], made[reuse], 0) if is_limited else made[reuse])
        write(writer)
        quantize(Path(scratch, "unquantized.gguf"), Path(path), quant)
    return Path(path)


def _weights(rng, name, size):
    if name.endswith("ssm_a"):
        return -rng.uniform(0.01, 0.1, size).astype(np.float32)
    if "norm" in name:
        return np.ones(size, np.float32)
    values = rng.standard_normal(size, np.float32) * 2 * size[-1] ** -0.5
    return values.astype(np.float16) if len(size) == 2 and "conv1d" not in name else values


def _add_vocabulary(writer, size, words, template, special):
    """SentencePiece with a token for every byte, and for each of `words` and its beginnings."""
    pieces = [f"▁{word}"[:end] for word in words for end in range(2, len(word) + 2)]
    normal = list(dict.fromkeys(["▁", *map(chr, range(33, 127)), *pieces]))
    names = [*special, *(f"<0x{byte:02X}>" for byte in range(256)), *normal]
    names += [f"filler{n}" for n in range(size - len(names))]
    kinds = [gguf.TokenType.UNKNOWN] + [gguf.TokenType.CONTROL] * (len(special) - 1) + [gguf.TokenType.BYTE] * 256
    writer.add_tokenizer_model("llama")
    writer.add_token_list(names)
    writer.add_token_types(kinds + [gguf.TokenType.NORMAL] * (size - len(kinds)))
    writer.add_token_scores([float(len(name)) for name in names])
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(2)
    writer.add_add_bos_token(True)
    if template:
        writer.add_chat_template(template)


def _copy_vocabulary(writer, source):
    """Returns which tokens are plain text. llama-server refuses to send a reply that is not UTF-8."""
    values = {}
    for key, value, kinds in _header(source):
        if key.startswith("tokenizer."):
            writer.add_key_value(key, value, *kinds)
            values[key] = value
    tokens = zip(values["tokenizer.ggml.tokens"], values["tokenizer.ggml.token_type"], strict=True)
    return np.array([kind == gguf.TokenType.NORMAL and bool(_PLAIN.fullmatch(text)) for text, kind in tokens])


def _header(path):
    """Each key, with its value and its types. `gguf.GGUFReader` takes twenty seconds over a real vocabulary."""
    with Path(path).open("rb") as file:
        *_, count = struct.unpack("<4sIQQ", file.read(24))
        for _ in range(count):
            key, kinds = _read(file, Kind.STRING), [Kind(_read(file, Kind.UINT32))]
            if kinds != [Kind.ARRAY]:
                yield key, _read(file, kinds[0]), kinds
                continue
            kinds.append(Kind(_read(file, Kind.UINT32)))
            yield key, [_read(file, kinds[1]) for _ in range(_read(file, Kind.UINT64))], kinds


def _read(file, kind):
    if kind == Kind.STRING:
        return file.read(int.from_bytes(file.read(8), "little")).decode()
    number = np.dtype(gguf.GGUFReader.gguf_scalar_to_np[kind])
    return np.frombuffer(file.read(number.itemsize), number).item()


def _add_shape(writer, arch, window, layers, width, heads, kv_heads, hidden, vocabulary, head):
    writer.add_block_count(layers)
    writer.add_context_length(8192)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(hidden)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_head_count(0 if arch == "mamba" else heads)
    if head != width // heads:
        writer.add_key_length(head)
        writer.add_value_length(head)
    if arch == "gemma2":
        writer.add_sliding_window(window)
    if arch in ("mamba", "jamba"):
        writer.add_ssm_conv_kernel(4)
        writer.add_ssm_inner_size(2 * width)
        writer.add_ssm_state_size(16)
        writer.add_ssm_time_step_rank(32)
    if arch != "mamba":
        writer.add_head_count_kv([kv_heads * (n % 2) for n in range(layers)] if arch == "jamba" else kv_heads)


def _tensors(arch, layers, width, heads, kv_heads, hidden, vocabulary, head):
    query, kv, inner = head * heads, head * kv_heads, 2 * width
    attention = {"attn_q": (query, width), "attn_k": (kv, width), "attn_v": (kv, width), "attn_output": (width, query)}
    forward = {
        "ffn_norm": (width,),
        "ffn_gate": (hidden, width),
        "ffn_up": (hidden, width),
        "ffn_down": (width, hidden),
    }
    state = {"ssm_in": (2 * inner, width), "ssm_conv1d": (inner, 4), "ssm_x": (64, inner), "ssm_dt": (inner, 32)}
    state |= {"ssm_out": (width, inner)}
    extra = {
        "gemma2": {"post_attention_norm": (width,), "post_ffw_norm": (width,)},
        "jamba": {"ssm_dt_norm": (32,), "ssm_b_norm": (16,), "ssm_c_norm": (16,)},
    }.get(arch, {})
    yield from {"token_embd.weight": (vocabulary, width), "output_norm.weight": (width,)}.items()
    if arch != "gemma2":
        yield "output.weight", (vocabulary, width)
    for n in range(layers):
        recurrent = arch == "mamba" or (arch == "jamba" and n % 2 == 0)
        parts = {"attn_norm": (width,)} | (state if recurrent else attention) | ({} if arch == "mamba" else forward)
        parts |= extra if recurrent or arch == "gemma2" else {}
        yield from ((f"blk.{n}.{name}.weight", size) for name, size in parts.items())
        if recurrent:
            yield from ((f"blk.{n}.{name}", (inner,)) for name in ("ssm_conv1d.bias", "ssm_dt.bias", "ssm_d"))
            yield f"blk.{n}.ssm_a", (inner, 16)


@click.command()
@click.argument("shape", type=click.Choice(list(SHAPES)))
@click.argument("path", type=click.Path())
@click.option("--trace", type=click.Path(exists=True), help="Give this trace's words tokens, as a real model has.")
@click.option("--quant", type=click.Choice(QUANTS), default="Q4_K_M")
@click.option("--like", type=click.Path(exists=True), help="Take this GGUF's tokenizer: a mask's cost depends on it.")
def main(shape, path, trace, quant, like):
    """Write a model of this shape."""
    from benchmarks import workloads

    words = sorted({word for call in workloads.trace(trace) for word in call.prompt.split()}) if trace else []
    random_model(path, quant=quant, words=[*workloads.WORDS, *words], like=like, **SHAPES[shape])


if __name__ == "__main__":
    main()
