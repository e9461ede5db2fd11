"""The optional Prometheus endpoint."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from edge.config.settings import MetricsSettings
from edge.errors import ServiceError
from edge.service.acquisition import Acquisition
from edge.service.condition_metrics import ConditionMetrics
from edge.service.outputs import Outputs
from edge.service.publisher import AxisPublisher

_LATENCY_BUCKETS_S = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5, 30)


@contextmanager
def serve_metrics(
    settings: MetricsSettings,
    outputs: Outputs,
    acquisition: Acquisition,
    publishers: Mapping[str, AxisPublisher],
) -> Iterator[None]:
    registry = CollectorRegistry()
    registry.register(_Daemon(outputs, acquisition))
    condition = ConditionMetrics(
        lambda: [publisher.state for publisher in publishers.values()], outputs.clock.now
    )
    outputs.outbox.observers.append(condition.observe)
    registry.register(condition)
    ProcessCollector(registry=registry)
    outputs.outbox.on_stroke_delivered = Histogram(
        "feedmon_stroke_latency_seconds",
        "From the block that ends a stroke to the broker's acknowledgement of its message",
        buckets=_LATENCY_BUCKETS_S,
        registry=registry,
    ).observe
    assert settings.port
    try:
        server, _ = start_http_server(settings.port, settings.address, registry)
    except OSError as error:
        raise ServiceError(
            f"cannot serve metrics on {settings.address}:{settings.port} ({error.strerror}): "
            "change metrics.port or metrics.address"
        ) from None
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()


@dataclass(eq=False)
class _Daemon(Collector):
    outputs: Outputs
    acquisition: Acquisition

    def collect(self) -> Iterator[Metric]:
        outputs = self.outputs
        for name, count in outputs.problem_log.counters.items():
            yield CounterMetricFamily(f"feedmon_{name}", "As in the status message", count)
        if not outputs.connection.absent:
            connected = float(not outputs.connection.trouble)
            meaning = "1 while the broker is connected"
            yield GaugeMetricFamily("feedmon_broker_connected", meaning, connected)
        for name, meaning, value in (
            (
                "storage_failing",
                "1 while the disk cannot be written",
                outputs.history_writer.failing,
            ),
            ("problems", "Problems in the status message", len(outputs.problem_log.problems)),
        ):
            yield GaugeMetricFamily(f"feedmon_{name}", meaning, float(value))
        depths = GaugeMetricFamily("feedmon_queue_depth", "What waits in it", labels=["queue"])
        depths.add_metric(["blocks"], len(self.acquisition.ring))
        depths.add_metric(["records"], outputs.history_writer.queued)
        depths.add_metric(["messages"], outputs.outbox.queued)
        depths.add_metric(["events"], outputs.outbox.events_waiting)
        yield depths
