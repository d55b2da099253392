"""BERT, as sentence-transformers' embedding models and cross-encoders use it."""

from pathlib import Path

import gguf
import numpy as np

from sdgq.teachers.llama.convert.folder import Config, Tensors, gguf_name, read_json, weights

ARCHITECTURES = ("BertModel", "BertForSequenceClassification")
_POOLINGS = {"pooling_mode_mean_tokens": gguf.PoolingType.MEAN, "pooling_mode_cls_token": gguf.PoolingType.CLS}
_HEAD = {"pooler.dense": "cls", "classifier": "cls.output"}


def add_shape(writer: gguf.GGUFWriter, folder: Path, config: Config) -> None:
    if config["hidden_act"] != "gelu" or config.get("position_embedding_type", "absolute") != "absolute":
        raise ValueError("it is no plain BERT")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.RANK if _ranks(config) else _pooling(folder))


def tensors(folder: Path, config: Config) -> Tensors:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for full_key, tensor in weights(folder):
        key = full_key.removeprefix("bert.")
        layer, _, part = key.rpartition(".")
        if layer in _HEAD and _ranks(config):
            yield f"{_HEAD[layer]}.{part}", tensor.astype(np.float32)
        elif layer not in _HEAD and part != "position_ids":
            is_added = tensor.ndim == 1 or layer.endswith(("position_embeddings", "token_type_embeddings"))
            yield gguf_name(names, key), tensor.astype(np.float32 if is_added else np.float16)


def _ranks(config: Config) -> bool:
    is_classifier = config["architectures"] == ["BertForSequenceClassification"]
    if is_classifier and len(config.get("id2label", "01")) != 1:
        raise ValueError("it gives several labels, and not one score")
    return bool(is_classifier)


def _pooling(folder: Path) -> gguf.PoolingType:
    """sentence-transformers takes the mean where a model does not say."""
    if (modules := folder / "modules.json").exists() and "Dense" in modules.read_text():
        raise ValueError("it has a dense layer after its pooling")
    if not (path := folder / "1_Pooling/config.json").exists():
        return gguf.PoolingType.MEAN
    modes = [name for name, is_on in read_json(path).items() if name.startswith("pooling_mode") and is_on]
    if len(modes) != 1 or modes[0] not in _POOLINGS:
        raise ValueError("it pools by neither the mean nor the first token")
    return _POOLINGS[modes[0]]
