"""Dealing a study's runs out to workers, and keeping what comes back."""

import contextlib
import math
import threading
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from concurrent import futures
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
from tqdm.auto import tqdm

from sarsa_agent.studies import folder as folders
from sarsa_agent.studies import read_files
from sarsa_agent.studies.batches import Run, batch_group
from sarsa_agent.studies.cluster import on_cluster
from sarsa_agent.studies.jobs import Deal, Job, as_done
from sarsa_agent.studies.outcomes import FAILED, Outcome, Outcomes
from sarsa_agent.studies.processes import in_processes
from sarsa_agent.studies.setups import Setup
from sarsa_envs import checks

MAX_RUNS = 1_000_000
MAX_SCORES = 100_000_000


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


def check_size(n_setups: int, n_seeds: int, n_checkpoints: int) -> None:
    runs = n_setups * n_seeds
    if runs > MAX_RUNS or runs * n_checkpoints > MAX_SCORES:
        raise ValueError(
            f"The study has {runs:,} runs of {n_checkpoints:,} checkpoints, past the limit of {MAX_RUNS:,} "
            f"runs or {MAX_SCORES:,} scores. Use fewer seeds, checkpoints or settings (samples= draws some)."
        )


def execute(
    groups: dict[Setup, Any], seeds: Sequence[int], workers: Workers, folder: Path | None, saved: Outcomes
) -> Outcomes:
    """Every run of these setups, given with their batch groups. Saved runs are not run again."""
    outcomes: Outcomes = {}
    waiting: dict[Any, list[Run]] = defaultdict(list)
    for setup, group in groups.items():
        for seed in seeds:
            earlier = saved.get((setup.key, seed))
            if earlier is None or earlier.status == FAILED:  # a failure, unlike divergence, may not recur
                waiting[group].append((setup, seed))
            else:
                outcomes[setup.key, seed] = earlier
    bar = tqdm(None, "Runs", len(groups) * len(seeds), initial=len(outcomes), disable=not workers.progress)
    with bar, contextlib.closing(_run_all(waiting, workers)) as results:  # Ctrl-C here stops the workers too
        for finished in results:
            if folder:
                folders.append_to_journal(folder, finished)
            outcomes.update({(outcome.key, outcome.seed): outcome for outcome in finished})
            bar.update(len(finished))
    return outcomes


def plan(setups: Sequence[Setup], arms: Sequence[dict[str, Any]]) -> dict[Setup, Any]:
    """Each setup's batch group. It builds every model once, so that bad settings stop a study at once."""
    groups = {}
    for setup, arm in zip(setups, arms, strict=True):
        try:
            with read_files.recording([setup.task] if setup.may_read_files else []):
                groups[setup] = batch_group(setup)
            setup.files()  # as they are now, when the first env has read them
        except (ValueError, TypeError, AssertionError, KeyError, NotImplementedError) as error:
            label = f"{arm['learner']} with {arm['parameters']}" if arm["parameters"] else arm["learner"]
            raise ValueError(f"{label} cannot run on {setup.recipe.spec.id}: {error}") from error
    return groups


def _run_all(waiting: dict[Any, list[Run]], workers: Workers) -> Generator[list[Outcome]]:
    alone = waiting.pop(None, [])

    def batches(count: int) -> list[Job]:
        return [Job(each, True) for key, runs in waiting.items() for each in _split(runs, key.width, count)]

    if waiting:
        yield from workers.run(batches, is_compiled=True)
    if alone:
        yield from workers.run(lambda _: [Job([run], False) for run in alone], is_compiled=False)


def _split(runs: list[Run], width: int, n_workers: int) -> Iterator[list[Run]]:
    """Batches of at most `width` runs, as even as can be, and as many for each worker."""
    count = min(math.ceil(len(runs) / width / n_workers) * n_workers, len(runs))
    return (runs[len(runs) * k // count : len(runs) * (k + 1) // count] for k in range(count))
