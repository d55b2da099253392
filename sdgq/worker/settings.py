"""How a worker is to run, and the teacher that follows from that."""

import asyncio
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sdgq import paths
from sdgq.config.options import TeacherOptions
from sdgq.errors import InputError
from sdgq.hashing import digest, endpoint_fingerprint
from sdgq.records import ABILITIES, Identity, Record
from sdgq.teachers.endpoint.address import Endpoint
from sdgq.teachers.protocol import OwnedTeacher

if TYPE_CHECKING:
    from sdgq.teachers.llama.context import Layout
    from sdgq.teachers.llama.locate import ModelFile

log = logging.getLogger(__name__)

_ENDPOINT_CONCURRENCY = 8


class Settings(Record, TeacherOptions):  # type: ignore[misc]  # mypy does not see that a record is frozen.
    model: str
    lora: str | None = None
    is_scored: bool = False
    """It is converted as a student is, or a base would look worse beside its student than it is."""
    burst: bool = False
    only_run: str | None = None
    occasion: str = ""
    """Makes an endpoint's model one that was never met before, and whose replies are not kept."""
    weights: str | None = None
    """What the endpoint tells of them. A command asks once, so that its workers agree with it."""

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(self.endpoint_url or "", self.timeout, self.tls_ca, self.tls_client_cert, self.tls_client_key)


def prepare(settings: Settings, workers: int = 1, abilities: Sequence[str] = ()) -> tuple[Settings, Identity]:
    """Fetch the model, and settle each of `workers`' share of this machine. A bad choice fails here, once."""
    if settings.endpoint_url:
        from sdgq.teachers.endpoint.listing import weights_of

        settings.endpoint.key()
        if settings.weights is None:
            settings = settings.model_copy(update={"weights": weights_of(settings.model, settings.endpoint)})
        return settings, Identity(
            name=settings.model,
            fingerprint=endpoint_fingerprint(settings.model),
            server=digest(settings.model, settings.endpoint.digest(), settings.weights, settings.occasion),
            context=settings.ctx,
            deterministic=settings.deterministic,
        )

    from sdgq.teachers.llama import load

    file, layout = _plan(settings, workers)
    has = load.abilities(file) if abilities else ()
    if missing := [one for one in abilities if one not in has]:
        remedy = "Name a vision model, and its projector as --mmproj." if "images" in missing else "Name another model."
        raise InputError.at(settings.model, f"cannot {ABILITIES[missing[0]]}. {remedy}")
    chosen = {"concurrency": layout.concurrency, "ctx": layout.context, "threads": layout.threads}
    return settings.model_copy(update=chosen | {"gpu_layers": layout.gpu_layers}), load.identity(file, layout)


def settings_for_second(model: str, first: Settings | None) -> Settings:
    """It is on the first model's endpoint, unless it is a file, or a Hub name that the endpoint does not list."""
    if first is None:
        return Settings(model=model)
    if first.endpoint_url and not paths.is_local(model):
        from sdgq.teachers.endpoint.listing import models_on

        if "/" not in model or model in models_on(first.endpoint):
            return first.model_copy(update={"model": model, "ctx": None, "weights": None})
    return Settings(model=model, **first.model_dump(include={"threads", "gpu_layers", "deterministic", "cache_days"}))


async def open_teacher(settings: Settings) -> OwnedTeacher:
    if settings.endpoint_url:
        from sdgq.teachers.endpoint.teacher import EndpointTeacher

        _, identity = await asyncio.to_thread(prepare, settings)
        remote = EndpointTeacher(settings.endpoint, identity, settings.concurrency or _ENDPOINT_CONCURRENCY)
        await remote.check()
        log.info("Model: %s. %s, %d requests at once.", identity.name, remote.place, remote.concurrency)
        if settings.deterministic:
            log.warning("sdgq sends seeds, but only the endpoint can make its replies deterministic.")
        return remote

    from sdgq.teachers.llama import load

    local = await asyncio.to_thread(load.load, *_plan(settings))
    layout = local.context.layout
    log.info(
        "Model: %s. Back end: %s, %d threads. %d requests at once, of up to %d tokens.",
        *(local.identity.name, load.backend(layout), layout.threads, layout.concurrency, layout.context),
    )
    if special := [ABILITIES[one] for one in local.identity.abilities if one in ("infill", "images", "embed", "rank")]:
        log.info("It can %s.", " and ".join(special))
    return local


def _plan(settings: Settings, workers: int = 1) -> tuple["ModelFile", "Layout"]:
    # Imported late, like the endpoint's client: each takes long, and a worker needs only one.
    from sdgq.teachers.llama import load, locate, sizing

    def check_size(size: float) -> None:
        sizing.refuse_too_large(size, load.machine_for(workers))

    file = locate.locate(settings.model, check_size, settings.is_scored)
    file = file.with_adapter(settings.lora) if settings.lora else file
    file = file.with_projector(settings.mmproj) if settings.mmproj else file
    wanted = sizing.RequestedLayout(
        *(settings.concurrency, settings.ctx, settings.threads, settings.gpu_layers),
        *(settings.deterministic, settings.flash_attention, settings.kv_type, settings.repack),
    )
    return file, load.plan(file, wanted, workers)
