"""What a GGUF model can do, going by its header."""

import llama_cpp

from sdgq.teachers.llama.header import has_tensor, read_integers
from sdgq.teachers.llama.locate import ModelFile
from sdgq.teachers.llama.model import Model


def pooling_of(file: ModelFile) -> int | None:
    """llama.cpp's number for how it makes one result of a text. None for a model that generates."""
    header = {key.partition(".")[2]: values[0] for key, values in read_integers(file.parts[0], "").items() if values}
    if header.get("pooling_type", 0) > 0:
        return header["pooling_type"]
    if header.get("attention.causal", 1):
        return None
    has_head = has_tensor(file.parts[0], "cls.weight", "cls.output.weight")
    return int(llama_cpp.LLAMA_POOLING_TYPE_RANK if has_head else llama_cpp.LLAMA_POOLING_TYPE_MEAN)


def abilities_of(file: ModelFile, model: Model) -> tuple[str, ...]:
    if (pooling := pooling_of(file)) is not None:
        return ("rank",) if pooling == llama_cpp.LLAMA_POOLING_TYPE_RANK else ("embed",)
    optional = {"infill": model.vocabulary.can_infill, "images": file.projector is not None}
    return ("generate", "tokens", "score", "tools", *filter(optional.get, optional))
