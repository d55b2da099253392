"""A Hugging Face `tokenizer.json`, written as a GGUF vocabulary."""

import re
from pathlib import Path
from typing import Any

import gguf
from gguf import TokenType

from sdgq.teachers.llama.convert.folder import read_json

# llama.cpp knows ways of splitting text by name. A wrong name would tokenize wrongly without an error.
_LLAMA3_SPLIT = r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|"
_QWEN2_SPLIT = r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|"
_BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    if tokenizer["model"].get("type") not in ("BPE", "WordPiece"):
        raise ValueError("its tokenizer is neither BPE nor WordPiece")
    names, types = _tokens(tokenizer, config["vocab_size"])
    if tokenizer["model"]["type"] == "WordPiece":
        _add_word_pieces(writer, names, types, tokenizer.get("normalizer") or {})
        return
    sentencepiece = bool(tokenizer["model"].get("byte_fallback"))
    writer.add_tokenizer_model("llama" if sentencepiece else "gpt2")
    writer.add_tokenizer_pre(splitter := "default" if sentencepiece else _splitter_name(tokenizer))
    writer.add_token_list(names)
    writer.add_token_types(types)
    if sentencepiece:
        # SentencePiece merges the pair with the best score first, and ids are in that order.
        writer.add_token_scores([-float(token) for token in range(len(names))])
    special = gguf.SpecialVocab(folder, load_merges=not sentencepiece, n_vocab=len(names))
    if splitter == "llama-bpe":  # With that name, llama.cpp adds a BOS unless it is told not to.
        special.add_special_token.setdefault("bos", False)
    special.add_to_gguf(writer, quiet=True)


def _add_word_pieces(writer: gguf.GGUFWriter, names: list[str], types: list[TokenType], rules: dict[str, Any]) -> None:
    """WordPiece marks the pieces inside a word, and llama.cpp those that begin one."""
    marked = (name[2:] if name.startswith("##") else f"▁{name}" for name in names)
    writer.add_tokenizer_model("bert")
    writer.add_token_list(
        [new if kind == TokenType.NORMAL else old for old, new, kind in zip(names, marked, types, strict=True)]
    )
    writer.add_token_types(types)
    writer.add_bos_token_id(names.index("[CLS]"))
    writer.add_sep_token_id(names.index("[SEP]"))
    writer.add_unk_token_id(names.index("[UNK]"))
    lowers, strips = bool(rules.get("lowercase")), rules.get("strip_accents")
    writer.add_bool("tokenizer.ggml.normalizer.lowercase", lowers)
    writer.add_bool("tokenizer.ggml.normalizer.strip_accents", lowers if strips is None else strips)


def _tokens(tokenizer: dict[str, Any], size: int) -> tuple[list[str], list[TokenType]]:
    if max(tokenizer["model"]["vocab"].values()) >= size:
        raise ValueError("its tokenizer has more tokens than its weights")
    names, types = [f"[PAD{token}]" for token in range(size)], [TokenType.UNUSED] * size
    for name, token in tokenizer["model"]["vocab"].items():
        is_byte = tokenizer["model"].get("byte_fallback") and _BYTE_TOKEN.fullmatch(name)
        names[token], types[token] = name, TokenType.BYTE if is_byte else TokenType.NORMAL
    for added in tokenizer.get("added_tokens", []):
        if added["id"] < size:
            kind = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
            names[added["id"]], types[added["id"]] = added["content"], kind
    return names, types


def _splitter_name(tokenizer: dict[str, Any]) -> str:
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = splitter.get("pretokenizers", [splitter])
    kinds = [step.get("type") for step in steps]
    if kinds == ["Digits", "ByteLevel"] and steps[0].get("individual_digits"):
        return "smollm"
    if kinds == ["ByteLevel"]:
        return "gpt-2"
    pattern = steps[0]["pattern"].get("Regex", "") if kinds == ["Split", "ByteLevel"] else ""
    if _LLAMA3_SPLIT in pattern:
        return "llama-bpe"
    if _QWEN2_SPLIT in pattern:
        return "qwen2"
    raise ValueError("its way of splitting text into words is unknown")
