"""What `compare` and `sweep` share: from learners on envs to setups, and the record of them."""

import contextlib
import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sarsa_agent.studies import folder as folders
from sarsa_agent.studies import read_files
from sarsa_agent.studies.folder import RunId
from sarsa_agent.studies.identity import Identity, versions
from sarsa_agent.studies.outcomes import Outcome
from sarsa_agent.studies.protocol import (
    MAX_EVAL_EPISODES,
    SCORES,
    Protocol,
    Score,
    Spacing,
    budget,
    is_online,
    measured_positions,
    sign_of,
)
from sarsa_agent.studies.setups import Recipe, Setup
from sarsa_agent.studies.targets import Targets
from sarsa_agent.studies.tuning import Tuning, scheduled_setting
from sarsa_envs import checks

Folder = str | os.PathLike[str] | None


@dataclass
class Arm:
    """A row of the summary."""

    label: str
    setup: Setup
    tuning: Tuning
    targets: Targets
    parameters: dict[str, Any] = field(default_factory=dict)  # what a sweep varies, as data

    def to_data(self) -> dict[str, Any]:
        return {
            "key": self.setup.key,
            "env": self.setup.recipe.spec.id,
            "learner": self.label,
            "tuning": self.tuning.label,
            "source": self.tuning.source,
            "parameters": self.parameters,
            "budget": self.setup.protocol.positions[-1],
            **self.targets._asdict(),
            "run": self.setup.description,
        }


def new_protocol(
    recipes: Sequence[Recipe],
    spending: tuple[Any, Any, Spacing, Spacing | None],
    scoring: tuple[Score | None, bool | None],
    evaluation: tuple[int, int | None],
    timed: bool,
    quick_evaluation: bool,
) -> Protocol:
    """`spending` is the steps, episodes, checkpoints and measurements, and `scoring` the score and whether
    higher is better. `evaluation` is its episodes and their limit.
    """
    (unit, positions), score = budget(*spending[:3]), scoring[0]
    predictors = {r.algorithm.__name__ for r in recipes if not getattr(r.algorithm, "is_control", True)}
    if score is None:
        score = "rmsve" if predictors else "return"
    if not callable(score):
        score = checks.one_of("score", str(score).lower(), SCORES)
    if score == "return" and predictors:
        raise ValueError(f"{min(predictors)} learns values and no policy. Score it by 'rmsve' or 'rmspbe'.")
    episodes = checks.whole_number("eval_episodes", evaluation[0], high=MAX_EVAL_EPISODES)
    limit = None if evaluation[1] is None else checks.whole_number("eval_limit", evaluation[1])
    measured = measured_positions(score, positions[-1], spending[3])
    return Protocol(
        unit, positions, measured, score, sign_of(score, scoring[1]), episodes, limit, timed, quick_evaluation
    )


def new_setup(
    recipe: Recipe, protocol: Protocol, targets: Targets, stop_when_solved: bool, identity: Identity
) -> Setup:
    if protocol.unit == "episodes" and (scheduled := scheduled_setting(recipe.algorithm, recipe.settings)):
        raise ValueError(
            f"{scheduled} of {recipe.algorithm.__name__} follows the share of steps taken, which a budget in "
            "episodes leaves unknown. Give the budget in steps, or make that setting constant."
        )
    if stop_when_solved and targets.threshold is None:
        raise ValueError(f"No threshold is known for {recipe.spec.id}. To stop when solved, give threshold=.")
    return Setup(
        recipe,
        dataclasses.replace(protocol, stop_at=targets.threshold) if stop_when_solved else protocol,
        identity,
    )


def new_manifest(job: str, arms: Sequence[Arm], protocol: Protocol, seeds: list[int]) -> dict[str, Any]:
    return {
        "format": folders.FORMAT,
        "job": job,
        "versions": versions(),
        "seeds": seeds,
        "unit": protocol.unit,
        "positions": list(protocol.positions),
        "score": "score" if callable(protocol.score) else protocol.score,
        "sign": protocol.sign,
        "measured": {str(arm.setup.protocol.positions[-1]): arm.setup.protocol.measured for arm in arms},
        "scores_are_windows": is_online(protocol.score),
        "eval_episodes": protocol.eval_episodes,
        "eval_limit": protocol.eval_limit,
        "timed": protocol.timed,
        "stop_when_solved": arms[0].setup.protocol.stop_at is not None,
        "arms": [arm.to_data() for arm in arms],
    }


def claim(
    out: Folder, manifest: dict[str, Any], study: str
) -> contextlib.AbstractContextManager[dict[RunId, Outcome]]:
    """Gives the saved runs that can be reused."""

    def is_current(outcome: Outcome) -> bool:
        return all(read_files.digest_of(study, path) == then for path, then in (outcome.files or {}).items())

    return contextlib.nullcontext({}) if out is None else folders.claim(Path(out), manifest, is_current)
