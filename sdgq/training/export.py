"""A student's merged weights to a GGUF and a Modelfile that prompt it as it was trained. No torch is needed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gguf import GGUFValue, GGUFValueType, Keys, TokenType

from sdgq.errors import InputError
from sdgq.teachers.llama.convert import PRECISE_QUANT, Header, convert, llama, read_config, read_header
from sdgq.teachers.llama.convert.folder import read_json
from sdgq.teachers.protocol import BadRequest
from sdgq.training.chat_format import ChatFormat
from sdgq.training.modelfile import modelfile

GGUF, MODELFILE = "model.gguf", "Modelfile"
_REMEDY = (
    "Give as --base an instruction-tuned Llama, SmolLM, Qwen2 or Qwen3 model with its original weights, "
    "such as HuggingFaceTB/SmolLM2-135M-Instruct."
)
_SETTINGS = ["*config.json", "tokenizer.json", "modules.json", "chat_template.*"]
_STOP_KEYS = (Keys.Tokenizer.EOS_ID, Keys.Tokenizer.EOT_ID, Keys.Tokenizer.EOM_ID)
"""A GGUF has room for no more. llama.cpp knows the usual stop tokens by name too."""


@dataclass(frozen=True)
class _Export:
    overrides: Header
    modelfile: str


def check_exportable(folder_or_hub_name: str) -> None:
    """Refuse, before any training and without its weights, a base that `export` would refuse afterwards."""
    _plan(_settings_folder(folder_or_hub_name), folder_or_hub_name, None)


def export(folder: Path, system_prompt: str | None) -> None:
    """Adds both files to a draft folder of weights. Their template is the one that training pinned."""
    plan = _plan(folder, str(folder), system_prompt)
    convert(folder, folder / GGUF, PRECISE_QUANT, plan.overrides)
    (folder / MODELFILE).write_bytes(plan.modelfile.encode())


def _settings_folder(name: str) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if (path := Path(name).expanduser()).is_dir():
        return path
    if path.is_file() or name.lower().endswith("gguf") or ":" in name:
        raise InputError.at(name, f"a GGUF, a quantization or a single file cannot be trained. {_REMEDY}")
    try:
        with disable_progress_bars():  # It would count the files even when all are cached.
            return Path(hub.snapshot_download(name, allow_patterns=_SETTINGS))
    except Exception as error:  # The client's network errors have no common base.
        remedy = "Check its spelling and the network; for a private or gated model, run `hf auth login`."
        raise InputError.at(name, f"no such folder here, and Hugging Face gives no such model. {remedy}") from error


def _plan(folder: Path, name: str, system_prompt: str | None) -> _Export:
    header = _student_header(folder, name)
    tokens = header[Keys.Tokenizer.LIST]
    bos, eos = (tokens[header[key]] if key in header else "" for key in (Keys.Tokenizer.BOS_ID, Keys.Tokenizer.EOS_ID))
    chat = ChatFormat(header[Keys.Tokenizer.CHAT_TEMPLATE], bos, eos)
    is_sentencepiece = header[Keys.Tokenizer.MODEL] == "llama"
    try:
        stops = _stop_tokens(folder, header, chat)
        # Training reads the template's text and nothing else, so a BOS that is not there must not be added.
        wants_bos = header.get(Keys.Tokenizer.ADD_BOS, is_sentencepiece)
        adds_bos = bool(wants_bos and bos and chat.around("user")[0].startswith(bos))
        text = modelfile(GGUF, chat, [tokens[stop] for stop in stops], adds_bos, system_prompt)
    except BadRequest as error:
        raise InputError.at(name, f"{str(error).rstrip('.')}. {_REMEDY}") from error
    values = {
        Keys.Tokenizer.ADD_BOS: adds_bos,
        Keys.Tokenizer.ADD_EOS: False,
        Keys.General.SAMPLING_TEMP: 0.0,
    } | ({Keys.Tokenizer.ADD_PREFIX: _adds_spaces(folder)} if is_sentencepiece else {})
    overrides = {key: GGUFValue(value, GGUFValueType.get_type(value)) for key, value in values.items()}
    overrides |= {key: GGUFValue(stop, GGUFValueType.UINT32) for key, stop in zip(_STOP_KEYS, stops, strict=False)}
    return _Export(overrides, text)


def _student_header(folder: Path, name: str) -> dict[str, Any]:
    if missing := [file for file in ("config.json", "tokenizer.json") if not (folder / file).is_file()]:
        raise InputError.at(name, f"it has no {missing[0]}. GGUF files and adapters cannot be trained. {_REMEDY}")
    if read_config(folder / "config.json", name, _REMEDY)["architectures"][0] not in llama.ARCHITECTURES:
        raise InputError.at(name, f"this is an embedding, ranking or vision model. {_REMEDY}")
    header = {key: entry.value for key, entry in read_header(folder, name, _REMEDY).items()}
    if Keys.Tokenizer.CHAT_TEMPLATE not in header:
        raise InputError.at(name, f"it has no chat template. {_REMEDY}")
    return header


def _stop_tokens(folder: Path, header: dict[str, Any], chat: ChatFormat) -> list[int]:
    """The one that the template ends a reply with, and then all at which transformers would stop."""
    tokens, types = header[Keys.Tokenizer.LIST], header[Keys.Tokenizer.TOKEN_TYPE]
    added = {tokens[n]: n for n, kind in enumerate(types) if kind in (TokenType.CONTROL, TokenType.USER_DEFINED)}
    stops = [added[chat.stop(added)], header.get(Keys.Tokenizer.EOS_ID)]
    for path in filter(Path.exists, (folder / "generation_config.json", folder / "config.json")):
        stated = read_json(path).get("eos_token_id")
        stops += stated if isinstance(stated, list) else [stated]
    return [stop for stop in dict.fromkeys(stops) if isinstance(stop, int) and 0 <= stop < len(tokens)]


def _adds_spaces(folder: Path) -> bool:
    """Whether SentencePiece puts a space after each special token, as llama.cpp's does unless it is told not to."""
    splitter = read_json(folder / "tokenizer.json").get("pre_tokenizer") or {}
    return bool(splitter.get("prepend_scheme", "always") == "always")
