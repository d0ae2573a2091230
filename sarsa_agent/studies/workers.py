"""Where runs go: this thread, other threads, other processes or a Dask cluster."""

import threading
from collections.abc import Iterator
from concurrent import futures
from dataclasses import dataclass

import joblib

from sarsa_agent.studies.cluster import on_cluster
from sarsa_agent.studies.jobs import Deal, Job, as_done
from sarsa_agent.studies.outcomes import Outcome
from sarsa_agent.studies.processes import in_processes
from sarsa_envs import checks


@dataclass(frozen=True)
class Workers:
    """`backend="auto"` gives compiled runs to threads and all others to processes."""

    n_jobs: int = 1
    backend: str = "auto"
    scheduler: str | None = None  # a Dask scheduler's address
    progress: bool = False

    def __post_init__(self) -> None:
        if checks.whole_number("n_jobs", self.n_jobs, low=-1) == 0:
            raise ValueError("n_jobs must be a number of workers, or -1 for one on each core; got 0.")
        checks.one_of("backend", self.backend, ["auto", "threads", "processes"])

    def run(self, deal: Deal, is_compiled: bool) -> Iterator[list[Outcome]]:
        """Each job's outcomes, as they come."""
        count = joblib.cpu_count() if self.n_jobs == -1 else int(self.n_jobs)
        if self.scheduler:
            yield from on_cluster(deal, self.scheduler)
        elif count == 1:
            yield from (job.do() for job in deal(1))
        elif self.backend == "threads" or (self.backend == "auto" and is_compiled):
            yield from _in_threads(deal(count), count)
        else:
            yield from in_processes(deal(count), count)


class _Stopped(BaseException):
    pass


def _in_threads(jobs: list[Job], count: int) -> Iterator[list[Outcome]]:
    pool, stop = futures.ThreadPoolExecutor(count, "study"), threading.Event()

    def heed() -> None:
        if stop.is_set():
            raise _Stopped

    try:
        for _, future in as_done(jobs, lambda job: pool.submit(job.do, heed), 2 * count):
            yield future.result()
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)  # a thread that is compiling cannot heed
