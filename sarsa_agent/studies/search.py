"""One learner over a grid, or a random sample, of settings."""

import itertools
from collections.abc import Sequence
from typing import Any

from sarsa_agent.env_ids import EnvLike, creator_of
from sarsa_agent.storage.values import digest
from sarsa_agent.studies.algorithms import Algorithm, find_algorithm
from sarsa_agent.studies.candidates import build_recipe, dotted, list_candidates
from sarsa_agent.studies.env_copies import is_as_registered, study_spec
from sarsa_agent.studies.execution import Workers, check_size
from sarsa_agent.studies.protocol import MAX_SEEDS, Score, Spacing, is_online, new_protocol, seed_list
from sarsa_agent.studies.results import Sweep
from sarsa_agent.studies.study import Folder, Study, Targets, find_targets
from sarsa_agent.studies.tuning import find_tuning
from sarsa_envs import checks

MEASURES = ("final", "area", "steps_to_threshold", "seconds_to_threshold")
FRESH_SEEDS = 10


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

    Keys of `grid` and `fixed` are the learner's arguments, or those of its features, parts or env, as in
    `optimizer.beta`. With `samples`, that many candidates are drawn from the grid's lists and ranges.
    """
    workers, seeds = Workers(n_jobs, backend, scheduler, progress), seed_list(seeds)
    cls, spec, grid, fixed = find_algorithm(algorithm), study_spec(env), dotted(grid), dotted(fixed)
    if both := sorted(grid.keys() & fixed.keys()):
        raise ValueError(f"{both[0]} is in both grid and fixed. Keep it in one.")
    checks.one_of("measure to select by", select, MEASURES)
    candidates = list_candidates(grid, samples, search_seed)
    if checkpoints is None:
        checkpoints = 1 if select == "final" and not stop_when_solved else 10
        if checkpoints == 1 and measurements is None and not is_online(str(score).lower()):
            measurements = 1  # no curve is asked for, and evaluating can take longer than training
    spending = steps, episodes, checkpoints, measurements
    scoring = score, higher_is_better, eval_episodes, eval_limit
    protocol = new_protocol([cls], spending, scoring, select == "seconds_to_threshold", quick_evaluation=True)
    check_size(len(candidates), len(seeds), len(protocol.positions) + len(protocol.measured))

    study, known = Study(protocol, seeds, stop_when_solved), dict[str, Targets]()
    study.identity.describe(creator_of(spec))  # before making an env can change its globals
    needs_optimum = threshold is None and (stop_when_solved or select.endswith("threshold"))
    is_other_env = not is_as_registered(spec)
    for candidate in candidates:
        tuning = find_tuning(cls, spec.id, tuned, fixed | candidate, protocol.unit, is_other_env)
        recipe = build_recipe(spec, cls, tuning.settings)
        if (variant := digest(study.identity.describe(recipe.env_args))) not in known:
            known[variant] = find_targets(recipe, protocol, threshold, needs_optimum)
        if select.endswith("threshold") and known[variant].threshold is None:
            raise ValueError(f"No threshold is known for {spec.id}. To select by {select}, give threshold=.")
        study.add(cls.__name__, recipe, tuning, known[variant], protocol, candidate)
    fresh = _fresh_seeds(seeds, fresh_seeds, len(candidates))
    return study.run(Sweep, workers, out, job="sweep", select=select, fresh_seeds=fresh)


def _fresh_seeds(used: list[int], count: int | None, n_candidates: int) -> list[int]:
    if count is None:
        count = FRESH_SEEDS if n_candidates > 1 else 0
    taken = set(used)
    unused = (seed for seed in itertools.count() if seed not in taken)
    return list(itertools.islice(unused, checks.whole_number("fresh_seeds", count, 0, MAX_SEEDS)))
