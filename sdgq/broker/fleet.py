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
_LOOKS_A_SECOND = 200
_SHORTEST_PAUSE = 0.2


class _Summary(Record):
    groups: tuple[Peers, ...]


def pause(workers: int) -> float:
    """The seconds between two looks of a worker that finds no job. A large fleet looks no more often than a small."""
    return max(_SHORTEST_PAUSE, workers / _LOOKS_A_SECOND)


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
