"""Several learners on the same envs, seeds, budget and evaluation."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sarsa_agent.env_ids import EnvLike, creator_of
from sarsa_agent.studies.algorithms import Algorithm, find_algorithm
from sarsa_agent.studies.candidates import build_recipe
from sarsa_agent.studies.env_copies import is_as_registered, study_spec
from sarsa_agent.studies.execution import Workers, check_size
from sarsa_agent.studies.protocol import Protocol, Score, Spacing, measured_positions, new_protocol, seed_list
from sarsa_agent.studies.results import Comparison
from sarsa_agent.studies.setups import Recipe
from sarsa_agent.studies.study import Folder, Study, find_targets
from sarsa_agent.studies.tuning import find_tuning
from sarsa_envs import checks


@dataclass(frozen=True)
class Learner:
    """An entrant. Its `settings` and `features` go on top of the tuned ones, unless `tuned` is false."""

    algorithm: str | Algorithm
    settings: dict[str, Any] = field(default_factory=dict)
    features: Any = None
    label: str | None = None
    tuned: bool = True
    steps: int | None = None  # a budget of its own, which must be one of the study's checkpoints


def compare(
    envs: EnvLike | Sequence[EnvLike],
    learners: Sequence[str | Algorithm | Learner] = ("sarsa", "dqn", "ppo"),
    seeds: int | Sequence[int] = 5,
    steps: int | None = None,
    episodes: int | None = None,
    *,
    env_args: dict[str, Any] | None = None,
    checkpoints: Spacing = 20,
    measurements: Spacing | None = None,
    eval_episodes: int = 20,
    eval_limit: int | None = None,
    score: Score | None = None,
    higher_is_better: bool | None = None,
    threshold: float | dict[str, float] | None = None,
    stop_when_solved: bool = False,
    timed: bool = True,
    n_jobs: int = 1,
    backend: str = "auto",
    scheduler: str | None = None,
    progress: bool = False,
    out: Folder = None,
) -> Comparison:
    """Train each learner on each env with each seed, and score it.

    `checkpoints` are the points of the curves. Every other result comes from the `measurements`.

    With `out`, runs are saved there as they end, and a second call goes on from them.
    `timed=False` reports no seconds, and in return steps compiled runs in lockstep.
    """
    workers, seeds = Workers(n_jobs, backend, scheduler, progress), seed_list(seeds)
    specs = [study_spec(env) for env in _listed("envs", envs)]
    entrants = [e if isinstance(e, Learner) else Learner(e) for e in _listed("learners", learners)]
    algorithms = [find_algorithm(entrant.algorithm) for entrant in entrants]
    labels = [entrant.label or cls.__name__ for entrant, cls in zip(entrants, algorithms, strict=True)]
    _check_distinct([spec.id for spec in specs], "List each env once.")
    _check_distinct(labels, "Give each learner a label of its own.")
    if isinstance(threshold, dict):
        threshold = {study_spec(env).id: value for env, value in threshold.items()}
        for env_id in threshold:
            checks.one_of("env in threshold", env_id, [spec.id for spec in specs])
    spending = steps, episodes, checkpoints, measurements
    scoring = score, higher_is_better, eval_episodes, eval_limit
    protocol = new_protocol(algorithms, spending, scoring, timed, quick_evaluation=False)
    check_size(len(specs) * len(entrants), len(seeds), len(protocol.positions) + len(protocol.measured))

    study, env_args = Study(protocol, seeds, stop_when_solved), env_args or {}
    for spec in specs:
        study.identity.describe(creator_of(spec))  # before making an env can change its globals
        is_other_env = bool(env_args) or not is_as_registered(spec)
        level = threshold.get(spec.id) if isinstance(threshold, dict) else threshold
        targets = find_targets(Recipe(spec, algorithms[0], {}, env_args), protocol, level, True)
        for entrant, algorithm, label in zip(entrants, algorithms, labels, strict=True):
            given = entrant.settings | ({} if entrant.features is None else {"features": entrant.features})
            tuning = find_tuning(algorithm, spec.id, entrant.tuned, given, protocol.unit, is_other_env)
            recipe = build_recipe(spec, algorithm, tuning.settings, env_args)
            study.add(label, recipe, tuning, targets, _own_budget(protocol, entrant.steps, measurements), {})
    return study.run(Comparison, workers, out, job="compare")


def _listed(name: str, value: Any) -> list[Any]:
    listed = list(value) if isinstance(value, list | tuple) else [value]
    if not listed:
        raise ValueError(f"{name} is empty. Name at least one.")
    return listed


def _check_distinct(names: list[str], way_out: str) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{repeated[0]!r} appears twice. {way_out}")


def _own_budget(protocol: Protocol, steps: int | None, measurements: Spacing | None) -> Protocol:
    if steps is None:
        return protocol
    if protocol.unit != "steps" or steps not in protocol.positions:
        raise ValueError(
            f"A learner's own steps ({steps!r}) must be one of the study's checkpoints, counted in steps. "
            "Change it, or list the checkpoints."
        )
    positions = protocol.positions[: protocol.positions.index(steps) + 1]
    measured = measured_positions(protocol.score, positions[-1], measurements)
    return dataclasses.replace(protocol, positions=positions, measured=measured)
