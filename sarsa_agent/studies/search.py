"""One learner over a grid, or a random sample, of settings."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sarsa_agent.env_ids import EnvLike, creator_of
from sarsa_agent.storage.values import digest
from sarsa_agent.studies.algorithms import Algorithm, find_algorithm
from sarsa_agent.studies.candidates import build_recipe, dotted, list_candidates
from sarsa_agent.studies.env_copies import is_as_registered, study_spec
from sarsa_agent.studies.execution import check_size, execute, plan
from sarsa_agent.studies.folder import RunId
from sarsa_agent.studies.identity import Identity
from sarsa_agent.studies.manifest import Arm, Folder, claim, new_manifest, new_protocol, new_setup
from sarsa_agent.studies.outcomes import Outcome
from sarsa_agent.studies.protocol import MAX_SEEDS, Score, Spacing, is_online, seed_list
from sarsa_agent.studies.results import Results
from sarsa_agent.studies.setups import Recipe
from sarsa_agent.studies.statistics import mean_interval, median_interval
from sarsa_agent.studies.targets import Targets, find_targets
from sarsa_agent.studies.tuning import find_tuning
from sarsa_agent.studies.workers import Workers
from sarsa_envs import checks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = ("final", "area", "steps_to_threshold", "seconds_to_threshold")
FRESH_SEEDS = 10


class Sweep(Results):
    """Each arm is a candidate."""

    def __init__(self, manifest: dict[str, Any], outcomes: dict[RunId, Outcome]) -> None:
        super().__init__(manifest, outcomes)
        self._saved = outcomes
        self.candidates = [arm["parameters"] for arm in self.arms]
        self.measure = self.final_name if manifest["select"] == "final" else manifest["select"]

    @cached_property
    def ranking(self) -> np.ndarray:
        """Candidates from the best down: by fewest failed runs, then the measure, then the final score."""
        column = {"final": self.finals, "area": self.areas}.get(self.manifest["select"])
        final = -self.sign * self.estimate(mean_interval, self.finals).value
        if column is None:
            cost = self.estimate(median_interval, self.to_threshold[self.measure]).value
        else:
            cost = -self.sign * self.estimate(mean_interval, column).value
        return np.lexsort((final, cost, self.failed.sum(axis=1), ~self.made.any(axis=1)))

    @property
    def best(self) -> dict[str, Any] | None:
        """The winner's values, or None if no run finished."""
        return None if (self.failed | ~self.made).all() else self.candidates[self.ranking[0]]

    @cached_property
    def confirmation(self) -> Results | None:
        """The winner on seeds that had no part in choosing it: the score to report."""
        if self.best is None or not self.manifest["fresh_seeds"]:
            return None
        winner = {"arms": [self.arms[self.ranking[0]]], "seeds": self.manifest["fresh_seeds"]}
        return Results(self.manifest | winner, self._saved)

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | ({"confirmation": self.confirmation.summary} if self.confirmation else {})

    def plot(self) -> "Figure":
        """Sensitivity curves, or the learning curve if nothing was varied."""
        from sarsa_agent.studies.sensitivity import plot_sensitivity

        return plot_sensitivity(self, self.ranking, self.measure) if self.candidates[0] else super().plot()


def sweep(
    algorithm: str | Algorithm,
    env: EnvLike,
    grid: dict[str, Any] | None = None,
    fixed: dict[str, Any] | None = None,
    seeds: int | Sequence[int] = 10,
    steps: int | None = None,
    episodes: int | None = None,
    *,
    samples: int | None = None,
    search_seed: int = 0,
    tuned: bool = False,
    select: str = "final",
    fresh_seeds: int | None = None,
    checkpoints: Spacing | None = None,
    measurements: Spacing | None = None,
    eval_episodes: int = 10,
    eval_limit: int | None = None,
    score: Score | None = None,
    higher_is_better: bool | None = None,
    threshold: float | None = None,
    stop_when_solved: bool = False,
    n_jobs: int = 1,
    backend: str = "auto",
    scheduler: str | None = None,
    progress: bool = False,
    out: Folder = None,
) -> Sweep:
    """Run each candidate with each seed, choose by `select`, and run the winner on fresh seeds.

    Keys of `grid` and `fixed` are the learner's arguments, or those of its features, parts or env, as `optimizer.beta`.
    With `samples`, that many candidates are drawn from the grid's lists and ranges.
    """
    workers, seeds = Workers(n_jobs, backend, scheduler, progress), seed_list(seeds)
    cls, spec, grid, fixed = find_algorithm(algorithm), study_spec(env), dotted(grid), dotted(fixed)
    if both := sorted(grid.keys() & fixed.keys()):
        raise ValueError(f"{both[0]} is in both grid and fixed. Keep it in one.")
    checks.one_of("measure to select by", select, MEASURES)
    candidates = list_candidates(grid, samples, search_seed)
    identity = Identity()
    identity.describe(creator_of(spec))  # before making an env can change its globals
    if checkpoints is None:
        checkpoints = 1 if select == "final" and not stop_when_solved else 10
        if checkpoints == 1 and measurements is None and not is_online(str(score).lower()):
            measurements = 1  # no curve is asked for, and evaluating can take longer than training
    timed = select == "seconds_to_threshold"
    protocol = new_protocol(
        [Recipe(spec, cls)],
        (steps, episodes, checkpoints, measurements),
        (score, higher_is_better),
        (eval_episodes, eval_limit),
        timed,
        True,
    )
    check_size(len(candidates), len(seeds), len(protocol.positions) + len(protocol.measured))

    arms: list[Arm] = []
    needs_optimum = threshold is None and (stop_when_solved or select.endswith("threshold"))
    known: dict[str, Targets] = {}
    is_other_env = not is_as_registered(spec)
    for candidate in candidates:
        given = fixed | candidate
        tuning = find_tuning(cls, spec.id, tuned, given)
        if protocol.unit == "episodes":
            tuning = tuning.without_schedules(cls, given)
        recipe = build_recipe(spec, cls, tuning.settings | given)
        if (variant := digest(identity.describe(recipe.env_args))) not in known:
            known[variant] = find_targets(recipe, protocol, threshold, needs_optimum)
        if select.endswith("threshold") and known[variant].threshold is None:
            raise ValueError(f"No threshold is known for {spec.id}. To select by {select}, give threshold=.")
        setup = new_setup(recipe, protocol, known[variant], stop_when_solved, identity)
        arms.append(
            Arm(
                cls.__name__,
                setup,
                tuning.edited(given, is_other_env),
                known[variant],
                identity.describe(candidate),
            )
        )
    groups = plan([arm.setup for arm in arms], [f"{arm.label} with {arm.parameters}" for arm in arms])
    fresh = _fresh_seeds(seeds, fresh_seeds, len(candidates))
    manifest = new_manifest("sweep", arms, protocol, seeds) | {"select": select, "fresh_seeds": fresh}
    folder = None if out is None else Path(out)
    with claim(out, manifest, identity.study) as saved:
        outcomes = execute(groups, seeds, workers, folder, saved)
        results = Sweep(manifest, outcomes)
        if fresh and results.best is not None:
            winner = arms[results.ranking[0]].setup
            outcomes |= execute({winner: groups[winner]}, fresh, workers, folder, saved)
        if folder:
            results.save(folder)
    return results


def _fresh_seeds(used: list[int], count: int | None, n_candidates: int) -> list[int]:
    if count is None:
        count = FRESH_SEEDS if n_candidates > 1 else 0
    taken = set(used)
    unused = (seed for seed in itertools.count() if seed not in taken)
    return list(itertools.islice(unused, checks.whole_number("fresh_seeds", count, 0, MAX_SEEDS)))
