"""Weight paths without noise: the expected updates of TD and of two rules that repair it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sarsa_envs import checks
from sarsa_envs.analysis.evaluation import Evaluation
from sarsa_envs.analysis.linear import Series
from sarsa_envs.schedules import Timeline, as_schedule

MAX_NUMBERS = 2**27  # in a returned path: a gigabyte

Direction = Callable[[np.ndarray], np.ndarray]


def mean_path(
    exact: Evaluation,
    steps: int,
    learning_rate: Any,
    initial_weights: Any = None,
    *,
    every: int = 1,
    rule: str = "TD",
    secondary_learning_rate: float | None = None,
) -> np.ndarray:
    """The weights at the start and after each `every` steps of w ← w − α (A w − b).

    `learning_rate` is a number, one for each step, or a schedule. `rule` may also be
    "EmphaticTD", or "TDC" with its `secondary_learning_rate`.
    """
    checks.one_of("rule", rule, ["TD", "TDC", "EmphaticTD"])
    if rule != "TDC" and secondary_learning_rate is not None:
        raise ValueError(f"{rule} has no secondary_learning_rate. Leave it out, or pass rule='TDC'.")
    if rule == "TDC":
        direction = _corrected(exact, checks.positive("secondary_learning_rate", secondary_learning_rate))
    else:
        a, b = (exact.A, exact.b) if rule == "TD" else _emphatic(exact)

        def direction(weights: np.ndarray) -> np.ndarray:
            return b - a @ weights

    return follow(direction, exact.checked_weights(initial_weights), steps, learning_rate, every)


def follow(direction: Direction, first: np.ndarray, steps: int, learning_rate: Any, every: int) -> np.ndarray:
    """w ← w + α direction(w), with time on the first axis."""
    steps, every = checks.whole_number("steps", steps, 0, MAX_NUMBERS), checks.whole_number("every", every)
    if (steps // every + 1) * first.size > MAX_NUMBERS:
        raise ValueError(f"The path would hold over {MAX_NUMBERS:,} numbers. Keep fewer, with every=.")
    path = np.empty((steps // every + 1, *first.shape))
    path[0] = weights = first
    with np.errstate(over="ignore", invalid="ignore"):
        for step, size in enumerate(step_sizes(learning_rate, steps), 1):
            weights = weights + size * direction(weights)
            if step % every == 0:
                if not np.isfinite(weights).all():
                    raise OverflowError(
                        f"The weights diverged past the largest float by step {step:,}. "
                        "Take fewer steps, or smaller ones."
                    )
                path[step // every] = weights
    return path


def step_sizes(learning_rate: Any, steps: int) -> np.ndarray:
    if not isinstance(learning_rate, list | tuple | np.ndarray) and steps:
        schedule = as_schedule("learning_rate", learning_rate)
        return Timeline(0, steps).values("learning_rate", schedule, 0, steps)
    sizes = np.asarray(learning_rate if steps else [], float)
    if sizes.shape not in ((), (steps,)) or not (np.isfinite(sizes) & (sizes >= 0)).all():
        raise ValueError(
            f"learning_rate must be a number, {steps:,} numbers or a schedule, each finite and 0 or more."
        )
    return np.broadcast_to(sizes, steps)


def _corrected(exact: Evaluation, beta: float) -> Direction:
    """TDC (Sutton and Barto, section 11.7), whose second weights v start at zero."""
    v = np.zeros(exact.n_weights)

    def direction(weights: np.ndarray) -> np.ndarray:
        nonlocal v
        error, estimate = exact.b - exact.A @ weights, exact.covariance @ v
        correction = estimate - exact.A.T @ v  # γ E[φ′ φᵀ] v
        v = v + beta * (error - estimate)
        return error - correction

    return direction


def _emphatic(exact: Evaluation) -> tuple[Any, np.ndarray]:
    """A and b with D replaced by the emphasis m = (I − γPᵀ)⁻¹ d (section 11.8)."""
    target = exact.target
    if exact.gamma == 1 and target.is_endless.any():
        raise ValueError("Emphasis grows without end when gamma is 1 and the target never ends. Lower gamma.")
    arrivals = exact.gamma * (exact.transitions.T @ exact.distribution)
    carried = Series(exact.gamma * target.transitions).sum(arrivals, transposed=True)
    emphasis = exact.distribution + (target.averaging.T @ carried if exact.action_values else carried)
    return exact.key_matrix(emphasis), exact.features.T @ (emphasis * exact.rewards)
