"""What every run of a study shares: its budget, and when and how it is scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sarsa_envs import checks

MAX_SEEDS = 1_000_000
MAX_CHECKPOINTS = 100_000
MAX_EVAL_EPISODES = 10_000
LONGEST_EPISODE = 1_000_000  # steps, under a budget in episodes on an env with no time limit
NO_HORIZON = 2**53  # the steps that a learner is told of when the budget is in episodes

# Each score's name on an axis, and whether higher is better.
SCORES = {
    "return": ("Return", True),
    "online_return": ("Return while training", True),
    "episode_length": ("Steps per episode", False),
    "reward_rate": ("Reward per step", True),
    "rmsve": ("RMSVE", False),
    "rmse": ("RMS error", False),
    "rmspbe": ("RMSPBE", False),
}

Spacing = int | Sequence[int]
Score = str | Callable[[Any, np.ndarray], Any]
Spending = tuple[int | None, int | None, Spacing, Spacing | None]  # `budget`'s, and the measurements
Scoring = tuple[Score | None, bool | None, int, int | None]  # then as `Protocol` lists them
Heed = Callable[[], None]  # it is called often, and raises if the study has been stopped


@dataclass(frozen=True)
class Protocol:
    unit: str  # "steps" or "episodes"
    positions: tuple[int, ...]  # the checkpoints, which make the curves. The last is the budget
    measured: tuple[int, ...]  # where every result is measured, whatever the checkpoints
    score: Score
    sign: int  # 1 if a higher score is better, else -1
    eval_episodes: int
    eval_limit: int | None  # a time limit for evaluation, in place of the env's
    timed: bool  # whether seconds are reported, for which each run goes alone
    quick_evaluation: bool  # whether compiled runs are evaluated in compiled code, from one seed each
    stop_at: float | None = None  # a score that ends a run

    @property
    def total_steps(self) -> int:
        return self.positions[-1] if self.unit == "steps" else NO_HORIZON

    @property
    def stops(self) -> list[int]:
        return sorted({*self.positions, *self.measured})


class Totals(NamedTuple):
    """What runs have gathered so far, from which the online scores come."""

    steps: Any
    reward: Any
    episodes: Any  # these three count whole episodes only
    episode_steps: Any
    episode_reward: Any

    def ratio(self, score: Any) -> tuple[Any, Any]:
        if score == "reward_rate":
            return self.reward, self.steps
        return self.episode_reward if score == "online_return" else self.episode_steps, self.episodes


def is_online(score: Score) -> bool:
    return score in ("online_return", "episode_length", "reward_rate")


def new_protocol(
    algorithms: Sequence[type], spending: Spending, scoring: Scoring, timed: bool, quick_evaluation: bool
) -> Protocol:
    (unit, positions), (score, higher_is_better, episodes, limit) = budget(*spending[:3]), scoring
    predictors = {kind.__name__ for kind in algorithms if not getattr(kind, "is_control", True)}
    if score is None:
        score = "rmsve" if predictors else "return"
    if not callable(score):
        score = checks.one_of("score", str(score).lower(), SCORES)
    if score == "return" and predictors:
        raise ValueError(f"{min(predictors)} learns values and no policy. Score it by 'rmsve' or 'rmspbe'.")
    episodes = checks.whole_number("eval_episodes", episodes, high=MAX_EVAL_EPISODES)
    limit = None if limit is None else checks.whole_number("eval_limit", limit)
    measured, sign = measured_positions(score, positions[-1], spending[3]), _sign_of(score, higher_is_better)
    return Protocol(unit, positions, measured, score, sign, episodes, limit, timed, quick_evaluation)


def _sign_of(score: Score, higher_is_better: bool | None) -> int:
    if callable(score) == (higher_is_better is None):
        raise ValueError(
            "With a function as the score, say which way is better: higher_is_better=True or False. "
            "A named score has its own way, so leave it out there."
        )
    is_higher = checks.flag("higher_is_better", higher_is_better) if callable(score) else SCORES[score][1]
    return 1 if is_higher else -1


def measured_positions(score: Score, total: int, measurements: Spacing | None) -> tuple[int, ...]:
    """By default ten windows of training, 20 evaluations, or 100 errors, packed where they fall fastest."""
    if isinstance(measurements, Sequence | np.ndarray):  # a learner's own budget may be below some
        listed = [checks.whole_number("Each of the measurements", each, 0) for each in measurements]
        return spread("measurements", total, [each for each in listed if each <= total])
    if measurements is not None or is_online(score) or score == "return" or callable(score):
        usual = 10 if is_online(score) else 20
        return spread("measurements", total, usual if measurements is None else measurements)
    return tuple(sorted({max(total * k * k // 100**2, min(k, total)) for k in range(1, 101)}))


def area_shares(measured: Sequence[int], total: int, are_windows: bool, width: int) -> np.ndarray:
    """Each measurement's share in the mean score over steps or episodes 1 to `total`, padded to `width`.

    A window's mean stands for its window. Other scores are joined by lines, so one alone gives no mean.
    """
    spans = np.diff(measured, prepend=0).astype(float)
    if not are_windows:
        if len(spans) == 1 < spans[0]:
            return np.full(width, np.nan)
        earlier_part = (spans[1:] - 1) / 2
        spans[:-1] += earlier_part
        spans[1:] -= earlier_part
    spans[-1] += total - measured[-1]
    return np.pad(spans / total, (0, width - len(spans)))


def spread(name: str, total: int, spacing: Spacing) -> tuple[int, ...]:
    """That many even positions, or those listed, ending at the budget."""
    if isinstance(spacing, Sequence | np.ndarray):
        checks.whole_number(f"The number of {name}", len(spacing), 0, MAX_CHECKPOINTS)
        listed = [checks.whole_number(f"Each of the {name}", each, 0, total) for each in spacing]
    else:
        count = checks.whole_number(name, spacing, high=MAX_CHECKPOINTS)
        listed = [max(total * k // count, 1) for k in range(1, count)]
    return tuple(sorted({*listed, total}))


def budget(steps: Any, episodes: Any, checkpoints: Spacing) -> tuple[str, tuple[int, ...]]:
    """The unit and the positions: `checkpoints` even ones, or those listed, ending at the budget."""
    if (steps is None) == (episodes is None):
        raise ValueError("Give the budget as either steps or episodes, such as steps=100_000.")
    unit = "steps" if episodes is None else "episodes"
    total = checks.whole_number(unit, steps if episodes is None else episodes, high=NO_HORIZON)
    return unit, spread("checkpoints", total, checkpoints)


def seed_list(seeds: int | Sequence[int]) -> list[int]:
    """0 to `seeds - 1` for a count, or else the seeds listed."""
    if not isinstance(seeds, Sequence | np.ndarray) or isinstance(seeds, str):
        return list(range(checks.whole_number("seeds", seeds, high=MAX_SEEDS)))
    checks.whole_number("The number of seeds", len(seeds), high=MAX_SEEDS)
    listed = [checks.whole_number("A seed", seed, 0, 2**32 - 1) for seed in seeds]
    if len(set(listed)) < len(listed):
        raise ValueError("A seed is listed twice, which would count one run as two. List each once.")
    return listed
