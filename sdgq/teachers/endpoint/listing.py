"""What a server tells of its models."""

from sdgq.teachers.endpoint.address import Endpoint
from sdgq.teachers.endpoint.features import Json
from sdgq.teachers.endpoint.transport import get


def models_on(endpoint: Endpoint) -> dict[str, Json]:
    return _by("id", get(endpoint, "/models").get("data"))


def weights_of(model: str, endpoint: Endpoint) -> str:
    """What tells these weights from others that had the name. Empty, if the server has nothing to tell.

    `created` will not do: vLLM and llama-server give the time of the request.
    """
    cards, root = models_on(endpoint), endpoint.base_url.rstrip("/").removesuffix("/v1")
    name = next((name for name in cards if name.lower() in (model.lower(), f"{model.lower()}:latest")), "")
    card = cards.get(name) or next(iter(cards.values()), {})
    if card.get("owned_by") == "llamacpp" and (meta := card.get("meta")) and (name or len(cards) == 1):
        # llama-server answers to any name.
        return f"{get(endpoint, f'{root}/props').get('model_path')} {meta.get('n_params')} {meta.get('size')}"
    if name and card.get("root") not in (None, name):  # The folder or repository that vLLM loaded.
        return str(card["root"])
    if ":" in name:  # Ollama's names all have a tag.
        return str(_by("name", get(endpoint, f"{root}/api/tags").get("models")).get(name, {}).get("digest") or "")
    return ""


def _by(field: str, cards: object) -> dict[str, Json]:
    return {str(one.get(field)): one for one in cards if isinstance(one, dict)} if isinstance(cards, list) else {}
