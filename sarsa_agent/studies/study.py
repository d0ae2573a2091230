"""What `compare` and `sweep` share: from learners on envs to their runs, and the record of them."""

import contextlib
import dataclasses
import os
from pathlib import Path
from typing import Any, NamedTuple

from sarsa_agent.studies import folder as folders
from sarsa_agent.studies import read_files
from sarsa_agent.studies.env_copies import is_as_registered
from sarsa_agent.studies.execution import Workers, execute, plan
from sarsa_agent.studies.identity import Identity, versions
from sarsa_agent.studies.outcomes import Outcome
from sarsa_agent.studies.protocol import Protocol, is_online
from sarsa_agent.studies.results import Results, Sweep
from sarsa_agent.studies.setups import Recipe, Setup
from sarsa_agent.studies.tuning import Tuning, check_unscheduled
from sarsa_envs import checks

MARGIN = 0.2  # where no threshold is published, solved means within this share of the optimum
Folder = str | os.PathLike[str] | None
_AS_THEY_ARE = "unit", "sign", "eval_episodes", "eval_limit", "timed"


class Targets(NamedTuple):
    """The best possible score on an env, and the score that counts as solved."""

    optimum: float | None
    threshold: float | None


def find_targets(recipe: Recipe, protocol: Protocol, threshold: Any, with_optimum: bool) -> Targets:
    """`threshold` is the user's, or None. The optimum of a continuous task takes seconds to find."""
    is_return, optimum = protocol.score == "return", None
    if is_return and with_optimum:
        from sarsa_envs.analysis import best_return

        best = best_return(recipe.make_bare_env(protocol.eval_limit))
        optimum = None if best is None else float(f"{best:.6g}")
    if threshold is not None:
        return Targets(optimum, checks.number("threshold", threshold))
    published = recipe.spec.reward_threshold
    is_its_task = is_as_registered(recipe.spec) and not recipe.env_args and not protocol.eval_limit
    if is_return and published is not None and is_its_task and (optimum is None or published <= optimum):
        return Targets(optimum, float(published))
    return Targets(optimum, optimum - MARGIN * abs(optimum) if optimum else None)


class Study:
    """An arm is a learner with its settings on an env, and a row of the summary."""

    def __init__(self, protocol: Protocol, seeds: list[int], stop_when_solved: bool) -> None:
        self.protocol, self.identity = protocol, Identity()
        self._seeds, self._stop_when_solved = seeds, bool(stop_when_solved)
        self._arms: list[dict[str, Any]] = []
        self._setups: list[Setup] = []

    def add(
        self, label: str, recipe: Recipe, tuning: Tuning, targets: Targets, protocol: Protocol, varied: Any
    ) -> None:
        """Add an arm, whose protocol may have a budget of its own. `varied` is a sweep's candidate."""
        if protocol.unit == "episodes":
            check_unscheduled(recipe.algorithm, recipe.settings)
        if self._stop_when_solved:
            if targets.threshold is None:
                raise ValueError(f"No threshold is known for {recipe.spec.id} to stop at. Give threshold=.")
            protocol = dataclasses.replace(protocol, stop_at=targets.threshold)
        setup = Setup(recipe, protocol, self.identity)
        arm = {
            "key": setup.key,
            "env": recipe.spec.id,
            "learner": label,
            "tuning": tuning.label,
            "source": tuning.source,
            "parameters": self.identity.describe(varied),
            "budget": protocol.positions[-1],
        }
        self._arms.append(arm | targets._asdict() | {"run": setup.description})
        self._setups.append(setup)

    def run[R: Results](self, kind: type[R], workers: Workers, out: Folder, **facts: Any) -> R:
        """Make the runs that `out` does not hold already, and then the winner's on any `fresh_seeds`."""
        groups, folder = plan(self._setups, self._arms), None if out is None else Path(out)
        manifest = {"format": folders.FORMAT} | facts | self._manifest()
        with contextlib.ExitStack() as held:
            saved = held.enter_context(folders.claim(folder, manifest, self._is_current)) if folder else {}
            outcomes = execute(groups, self._seeds, workers, folder, saved)
            results = kind(manifest, outcomes)
            if isinstance(results, Sweep) and facts["fresh_seeds"] and results.best is not None:
                winner = self._setups[results.ranking[0]]
                outcomes |= execute({winner: groups[winner]}, facts["fresh_seeds"], workers, folder, saved)
            if folder:
                results.save(folder)
        return results

    def _manifest(self) -> dict[str, Any]:
        protocol = self.protocol
        return {name: getattr(protocol, name) for name in _AS_THEY_ARE} | {
            "versions": versions(),
            "seeds": self._seeds,
            "positions": list(protocol.positions),
            "score": "score" if callable(protocol.score) else protocol.score,
            "measured": {str(each.protocol.positions[-1]): each.protocol.measured for each in self._setups},
            "scores_are_windows": is_online(protocol.score),
            "stop_when_solved": self._stop_when_solved,
            "arms": self._arms,
        }

    def _is_current(self, saved: Outcome) -> bool:
        files = (saved.files or {}).items()
        return all(read_files.digest_of(self.identity.study, path) == then for path, then in files)
