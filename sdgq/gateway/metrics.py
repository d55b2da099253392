"""What `/metrics` reports."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from sdgq.gateway.dispatch import Dispatcher


class Metrics:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._registry = registry = CollectorRegistry()
        self.responses = Counter(
            "sdgq_responses", "Completion requests, by HTTP status.", ["status"], registry=registry
        )
        self.tokens = Counter("sdgq_tokens", "Tokens, by kind: prompt or generated.", ["kind"], registry=registry)
        buckets = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)
        self.seconds = Histogram(
            "sdgq_request_seconds", "The time that a request took.", buckets=buckets, registry=registry
        )
        gauges = {
            "sdgq_workers": ("Workers that take requests.", lambda: len(dispatcher.workers())),
            "sdgq_slots": (
                "The requests that they can run at once.",
                lambda: sum(c.concurrency for c in dispatcher.workers()),
            ),
            "sdgq_dispatched": ("Choices that this endpoint has with a worker.", lambda: len(dispatcher.pending)),
            "sdgq_in_flight": (
                "Requests in the workers, jobs' too.",
                lambda: sum(c.in_flight for c in dispatcher.fleet),
            ),
        }
        for name, (description, read) in gauges.items():
            Gauge(name, description, registry=registry).set_function(read)

    def text(self) -> bytes:
        return generate_latest(self._registry)
