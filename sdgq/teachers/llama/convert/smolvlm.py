"""SmolVLM's projector: a SigLIP encoder, and the layer that leads from it into the language model."""

from pathlib import Path

import gguf
import numpy as np

from sdgq.teachers.llama.convert.folder import Config, Tensors, gguf_name, read_json, weights

ARCHITECTURES = ("Idefics3ForConditionalGeneration", "SmolVLMForConditionalGeneration")
# What transformers assumes where a config is silent.
_DEFAULTS = {"hidden_size": 1152, "intermediate_size": 3072, "num_hidden_layers": 12, "num_attention_heads": 16}
_DEFAULTS |= {"image_size": 224, "patch_size": 32}


def add_shape(writer: gguf.GGUFWriter, folder: Path, config: Config) -> None:
    vision, preparation = _DEFAULTS | config["vision_config"], read_json(folder / "preprocessor_config.json")
    writer.add_type(gguf.GGUFType.MMPROJ)
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config.get("scale_factor", 2))
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(vision["intermediate_size"])
    writer.add_vision_block_count(vision["num_hidden_layers"])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision.get("layer_norm_eps", 1e-6))
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(preparation["image_mean"])
    writer.add_vision_image_std(preparation["image_std"])
    # Every image is scaled to this. SmolVLM's own four tiles a side take three times as long as two.
    writer.add_vision_preproc_image_size(min(preparation["size"]["longest_edge"], 2 * vision["image_size"]))


def tensors(folder: Path, config: Config) -> Tensors:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, (_DEFAULTS | config["vision_config"])["num_hidden_layers"])
    for key, tensor in weights(folder, ("model.vision_model.", "model.connector.")):
        is_matrix = tensor.ndim == 2 and ".embeddings." not in key
        yield gguf_name(names, key), tensor.astype(np.float16 if is_matrix else np.float32)
