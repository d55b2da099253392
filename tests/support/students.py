"""Tiny Hugging Face folders with random weights, and chat templates of the kinds that students have."""

import json

import numpy as np
from gguf.vocab import bytes_to_unicode
from safetensors.numpy import save_file

TURNS = "{% for m in messages %}<|turn|>{{ m.role }}\n{{ m.content }}<|over|>\n{% endfor %}"
REPLY = "{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
TEMPLATES = {
    "plain": TURNS + REPLY,
    "default system": "{% if messages[0].role != 'system' %}<|turn|>system\nBe kind.<|over|>\n{% endif %}"
    + (TURNS + REPLY),
    "bos and date": "{{ bos_token }}It is {{ date_string | default(strftime_now('%d %b %Y')) }}.{{ eos_token }}"
    + (TURNS.replace("m.content", "m.content | trim") + REPLY),
    "may think": TURNS + REPLY + "{% if enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}",
    "always thinks": TURNS + "{% if add_generation_prompt %}<|turn|>assistant\n<think>\n{% endif %}\n",
    "no system": "{% if messages[0].role == 'system' %}{{ raise_exception('No system turn') }}{% endif %}"
    + (TURNS + REPLY),
}
# llama.cpp knows none of these by name, so it stops only at those that the file tells it of.
SPECIAL = ["<|begin|>", "<|finish|>", "<|turn|>", "<|over|>", "<|halt|>"]
_MERGES = [["1", "2"], ["12", "3"], ["123", "4"], ["Ġ", "p"], ["u", "m"], ["Ġp", "um"], [".", "Ċ"], ["'", "T"]]
_WORDS = [*bytes_to_unicode().values(), *map("".join, _MERGES)]
IDS = {name: token for token, name in enumerate([*_WORDS, *SPECIAL])}
SHAPE = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4, "num_key_value_heads": 2}
SHAPE |= {"num_hidden_layers": 4, "max_position_embeddings": 1024, "rms_norm_eps": 1e-5, "vocab_size": len(IDS) + 19}


def _splitter(kind):
    in_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": kind == "smollm"}
    number = r"\p{N}" if kind == "qwen" else r"\p{N}{1,3}"
    pattern = (
        rf"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|{number}"
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    )
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    first = {"type": "Digits", "individual_digits": True} if kind == "smollm" else split
    return {"type": "Sequence", "pretokenizers": [first, in_bytes]}


def write_tokenizer(folder, splitter="llama", template=TEMPLATES["plain"], **settings):
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    tokenizer = {
        "model": {"type": "BPE", "vocab": {word: IDS[word] for word in _WORDS}, "merges": _MERGES},
        "added_tokens": [{"id": IDS[name], "content": name, "special": True, **flags} for name in SPECIAL],
        "pre_tokenizer": _splitter(splitter),
    }
    folder.mkdir(exist_ok=True)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    settings = {"bos_token": "<|begin|>", "eos_token": "<|finish|>"} | settings
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    if template:
        (folder / "chat_template.jinja").write_text(template)


def write_student(folder, template=TEMPLATES["plain"], add_bos_token=False, **config):
    """A Llama of one layer, made without torch."""
    write_tokenizer(folder, template=template, add_bos_token=add_bos_token)
    config = {"architectures": ["LlamaForCausalLM"], **SHAPE, "num_hidden_layers": 1, **config}
    (folder / "config.json").write_text(json.dumps(config))
    layer = {f"self_attn.{name}_proj": (64 if name in "qo" else 32, 64) for name in "qkvo"}
    layer |= {"mlp.gate_proj": (96, 64), "mlp.up_proj": (96, 64), "mlp.down_proj": (64, 96)}
    layer |= {"input_layernorm": (64,), "post_attention_layernorm": (64,)}
    shapes = {"embed_tokens": (SHAPE["vocab_size"], 64), "norm": (64,)}
    shapes |= {f"layers.0.{name}": shape for name, shape in layer.items()}
    rng = np.random.default_rng(0)
    weights = {f"model.{name}.weight": rng.standard_normal(shape, np.float32) / 8 for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    return folder
