"""What workers know of each other. If each read every other's status, the cost would grow with the fleet's square."""

from collections.abc import Sequence

from sdgq.broker import rq
from sdgq.broker.connection import Client
from sdgq.broker.script import pack, unpack
from sdgq.records import Record
from sdgq.routing import Peers, WorkerStatus, grouped

SMALL_FLEET = 32
"""Up to so many workers read each other's status, which is a second fresher than a summary."""
_SUMMARY = "sdgq:fleet:summary"
_SHORTEST_PAUSE = 0.2
_CALLS_A_SECOND = 200
"""A fleet sends about so many heartbeats, and looks for jobs so often, until it reaches `_LONGEST_PAUSE`."""
_LONGEST_PAUSE = 5.0
"""Below `LEASE_SECONDS`, within which the gateway expects a sign of a request, and a summary must be renewed."""


class _Summary(Record):
    groups: tuple[Peers, ...]


def pause(workers: int) -> float:
    """The seconds between two looks of a worker that finds no job."""
    return max(_SHORTEST_PAUSE, _spacing(workers))


def stretch(workers: int) -> float:
    """How many times longer than usual a lease lasts, and with it the second between two heartbeats."""
    return max(1.0, _spacing(workers))


def _spacing(workers: int) -> float:
    return min(workers / _CALLS_A_SECOND, _LONGEST_PAUSE)


def summarize(redis: Client, workers: Sequence[WorkerStatus]) -> None:
    """One worker does this for all."""
    if len(workers) > SMALL_FLEET:
        redis.set(_SUMMARY, pack(_Summary(groups=tuple(grouped(workers)))), ex=int(rq.LEASE_SECONDS))
    else:
        redis.delete(_SUMMARY)


def peers_of(redis: Client, name: str) -> list[Peers]:
    """The workers other than `name`. If it is in a group that another stands for, that counts one too many."""
    stored = redis.get(_SUMMARY)
    groups = unpack(_Summary, stored).groups if stored else [Peers(worker) for worker in rq.workers(redis)]
    others = (Peers(status, size - (status.name == name)) for status, size in groups)
    return [peers for peers in others if peers.size]
