"""Runs on a Dask cluster."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from concurrent import futures
from typing import Any

from sarsa_agent.studies.jobs import Deal, Job, as_done, collect, send
from sarsa_agent.studies.outcomes import Outcome

PATIENCE = 30.0  # seconds that a cluster may have no worker


def on_cluster(deal: Deal, address: str) -> Iterator[list[Outcome]]:
    """Dask itself tries a run again when its worker dies."""
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("A scheduler address needs Dask: pip install 'sarsa-suite[cluster]'.") from None
    with Client(address, timeout=10, set_as_default=False) as client:
        cluster = _Cluster(client, address)
        count, lost = max(sum(client.nthreads().values()), 1), list[tuple[Job, BaseException]]()
        done = as_done(deal(count), lambda job: send(cluster, job, False), 4 * count + 64, cluster.look)
        yield from collect(done, lost)
        yield from (job.failed(error) for job, error in lost)


class _Cluster:
    """Dask's futures as the standard ones, which fail once the cluster has long had no worker."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._last_seen = client, time.monotonic()
        self._address, self._is_gone = address, False
        self._sent: dict[Any, Any] = {}

    def submit(self, *call: Any) -> Any:
        future: futures.Future[Any] = futures.Future()
        if not self._is_gone:
            self._sent[future] = self._client.submit(*call, pure=False)
        return future

    def look(self, out: Iterable[Any]) -> None:
        with contextlib.suppress(OSError):
            if not self._is_gone and self._client.status == "running" and self._client.nthreads():
                self._last_seen = time.monotonic()
        self._is_gone = time.monotonic() - self._last_seen > PATIENCE
        for future in out:
            if future in self._sent and self._sent[future].done():
                try:
                    future.set_result(self._sent.pop(future).result())
                except Exception as error:
                    future.set_exception(error)
            elif self._is_gone and not future.done():
                cause = f"The cluster at {self._address} has had no worker for {PATIENCE:.0f} seconds."
                future.set_exception(ConnectionError(cause))
