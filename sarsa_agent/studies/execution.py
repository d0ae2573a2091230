"""Dealing a study's runs out to workers, and keeping what comes back."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

from rich import progress as bars
from rich.console import Console

from sarsa_agent.studies import folder as folders
from sarsa_agent.studies import read_files
from sarsa_agent.studies.batches import Run, batch_group
from sarsa_agent.studies.folder import RunId
from sarsa_agent.studies.jobs import Job
from sarsa_agent.studies.outcomes import FAILED, Outcome
from sarsa_agent.studies.setups import Setup
from sarsa_agent.studies.workers import Workers

MAX_RUNS = 1_000_000
MAX_SCORES = 100_000_000


def check_size(n_setups: int, n_seeds: int, n_checkpoints: int) -> None:
    runs = n_setups * n_seeds
    if runs > MAX_RUNS or runs * n_checkpoints > MAX_SCORES:
        raise ValueError(
            f"The study has {runs:,} runs of {n_checkpoints:,} checkpoints, past the limit of {MAX_RUNS:,} "
            f"runs or {MAX_SCORES:,} scores. Use fewer seeds, checkpoints or settings (samples= draws some)."
        )


def execute(
    groups: dict[Setup, Any],
    seeds: Sequence[int],
    workers: Workers,
    folder: Path | None,
    saved: dict[RunId, Outcome],
) -> dict[RunId, Outcome]:
    """Every run of these setups, given with their batch groups. Saved runs are not run again."""
    outcomes = {}
    waiting: dict[Any, list[Run]] = defaultdict(list)
    for setup, group in groups.items():
        for seed in seeds:
            earlier = saved.get((setup.key, seed))
            if earlier is None or earlier.status == FAILED:  # a failure, unlike divergence, may not recur
                waiting[group].append((setup, seed))
            else:
                outcomes[setup.key, seed] = earlier
    total = len(groups) * len(seeds)
    with (
        progress_bar("Runs", workers.progress, total, total - sum(map(len, waiting.values()))) as advance,
        contextlib.closing(_run_all(waiting, workers)) as results,  # Ctrl-C here stops the workers too
    ):
        for finished in results:
            if folder:
                folders.append_to_journal(folder, finished)
            outcomes.update({(outcome.key, outcome.seed): outcome for outcome in finished})
            advance(len(finished))
    return outcomes


def plan(setups: Sequence[Setup], labels: Sequence[str]) -> dict[Setup, Any]:
    """Each setup's batch group. It builds every model once, so that bad settings stop a study at once."""
    groups = {}
    for setup, label in zip(setups, labels, strict=True):
        try:
            with read_files.recording([setup.task] if setup.may_read_files else []):
                groups[setup] = batch_group(setup)
            setup.files()  # as they are now, when the first env has read them
        except (ValueError, TypeError, AssertionError, KeyError, NotImplementedError) as error:
            raise ValueError(f"{label} cannot run on {setup.recipe.spec.id}: {error}") from error
    return groups


def _run_all(waiting: dict[Any, list[Run]], workers: Workers) -> Generator[list[Outcome], None, None]:
    alone = waiting.pop(None, [])

    def batches(count: int) -> list[Job]:
        return [
            Job(batch, True) for group, runs in waiting.items() for batch in _split(runs, group.width, count)
        ]

    if waiting:
        yield from workers.run(batches, is_compiled=True)
    if alone:
        yield from workers.run(lambda _: [Job([run], False) for run in alone], is_compiled=False)


def _split(runs: list[Run], width: int, n_workers: int) -> Iterator[list[Run]]:
    """Batches of at most `width` runs, as even as can be, and as many for each worker."""
    count = min(math.ceil(len(runs) / width / n_workers) * n_workers, len(runs))
    return (runs[len(runs) * k // count : len(runs) * (k + 1) // count] for k in range(count))


@contextlib.contextmanager
def progress_bar(title: str, is_shown: bool, total: int, done: int = 0) -> Iterator[Any]:
    if not is_shown:
        yield lambda _: None
        return
    columns = title, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn()
    with bars.Progress(*columns, console=Console(stderr=True)) as bar:
        task = bar.add_task("", total=total, completed=done)
        yield lambda count: bar.advance(task, count)
