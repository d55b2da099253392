"""A loaded GGUF file: its weights, its metadata and its vocabulary."""

import ctypes
from pathlib import Path
from typing import Any

import llama_cpp

from sdgq.errors import InputError
from sdgq.teachers.llama import native
from sdgq.teachers.llama.vocabulary import Vocabulary


class Model:
    def __init__(self, path: Path, *, gpu_layers: int = 0, repack: bool = True, weights: bool = True) -> None:
        native.start()
        params = llama_cpp.llama_model_default_params()
        params.n_gpu_layers = gpu_layers
        params.use_extra_bufts = repack
        # Mapped, a repacked weight is resident twice, and the others count as free memory for the next worker.
        params.load_mode = llama_cpp.LLAMA_LOAD_MODE_NONE
        params.vocab_only = not weights
        pointer = llama_cpp.llama_model_load_from_file(bytes(path), params)
        if not pointer:
            raise InputError.at(
                path,
                f"llama.cpp cannot load this model ({native.last_error()}). "
                "Download it again, or choose another GGUF file.",
            )
        self.pointer = pointer
        self.adapter: Any = None
        vocab = llama_cpp.llama_model_get_vocab(pointer)
        assert vocab is not None
        self.vocabulary = Vocabulary(vocab)

    def load_adapter(self, path: Path) -> None:
        """Every context made from now on applies it. It is freed with the model."""
        self.adapter = llama_cpp.llama_adapter_lora_init(self.pointer, bytes(path))
        if not self.adapter:
            remedy = "Give as --model the model that it was trained on."
            raise InputError.at(path, f"llama.cpp cannot apply this adapter ({native.last_error()}). {remedy}")

    @property
    def parameters(self) -> int:
        return int(llama_cpp.llama_model_n_params(self.pointer))

    def metadata(self, key: str) -> str | None:
        """A scalar from the file's header. `{arch}` in the key stands for the model's architecture."""
        if "{arch}" in key:
            key = key.format(arch=self.metadata("general.architecture"))
        buffer = ctypes.create_string_buffer(256)
        length = llama_cpp.llama_model_meta_val_str(self.pointer, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace") if length >= 0 else None

    @property
    def chat_template(self) -> str | None:
        return self.template(None)

    def template(self, name: str | None) -> str | None:
        source = llama_cpp.llama_model_chat_template(self.pointer, name.encode() if name else None)
        return source.decode() if source else None

    @property
    def can_rewind(self) -> bool:
        """Recurrent state sums up all that came before, so it cannot be cut back to a prefix."""
        pointer = self.pointer
        return not (llama_cpp.llama_model_is_recurrent(pointer) or llama_cpp.llama_model_is_hybrid(pointer))

    @property
    def sliding_window(self) -> int:
        return int(llama_cpp.llama_model_n_swa(self.pointer))

    def close(self) -> None:
        llama_cpp.llama_model_free(self.pointer)
