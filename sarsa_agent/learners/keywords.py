"""The settings that several learners share."""

from collections.abc import Callable
from os import PathLike
from typing import Any, Literal

from numpy.typing import ArrayLike

from sarsa_agent import parts
from sarsa_agent.learners.base import Composed
from sarsa_agent.parts import setting
from sarsa_agent.parts.composition import with_setting
from sarsa_envs import declared, registry
from sarsa_envs.features import FeatureMap
from sarsa_envs.schedules import RobbinsMonro

Schedule = float | Callable[[float], float] | RobbinsMonro | dict[str, Any]
Named = str | dict[str, Any]  # a part's name, or a table with its kind and settings
Features = FeatureMap | tuple[Any, ...] | Named


def part_setting(default: str | None, doc: str) -> Any:
    """A setting that is named after a kind of part."""
    return setting(default, doc, check=_part_or_name)


def _part_or_name(role: str, value: Any) -> Any:
    """A stock part's name stays as it is. Any other becomes the part, so that a file says whose it is."""
    is_name = isinstance(value, str)
    if is_name and (registry.stock_name(role, value) or (role, value) == ("trace", "true_online")):
        return value
    try:
        return declared.build(role, value)
    except ValueError as error:
        is_trace_name = is_name and role == "trace"
        raise ValueError(f'{error} There is also trace="true_online".' if is_trace_name else error) from None


class Positional(Composed, kw_only=False):
    policy: Any
    env: Any = None


class BaseLearner(Positional):
    features: Features | None = setting(None, "φ. By default the task's, else one-hot or tiles.")
    initial_weights: ArrayLike | None = setting(None, "A number or an array. By default the task's, else 0.")
    engine: Literal["auto", "python", "compiled"] = setting("auto", "auto takes the fastest that can serve.")
    stats_window_size: int = setting(100, "How many episodes the logged means cover.", low=0)
    tensorboard_log: str | PathLike[str] | None = setting(None, "A folder for TensorBoard's logs.")  # type: ignore[assignment]
    verbose: int | bool = setting(0, "1 prints the logs, and which engine runs.")
    seed: int | None = setting(None, "It fixes the run, and seeds the env.", low=0)
    device: Any = setting("auto", "Where torch keeps a network.")


class Discounted(BaseLearner):
    gamma: float | None = setting(None, "The discount γ. By default the task's, else 0.99.", low=0, high=1)


class Stepwise(BaseLearner):
    learning_rate: Schedule | None = setting(None, "The step size α, or a schedule. By default 0.1/max|φ|².")  # type: ignore[assignment]


class Optimized(Stepwise):
    optimizer: parts.Optimizer | Named = part_setting("sgd", "sgd, adagrad, rmsprop, adam, or a part.")


class Traced(BaseLearner):
    trace_decay: float = setting(0.0, "λ, by which traces fade.", low=0, high=1)


class SemiGradientLearner(Traced, Optimized):
    trace: parts.Trace | Named = part_setting("accumulating", "Its kind, such as replacing or true_online.")
    n_steps: int = setting(1, "How many rewards the target sums before it bootstraps.", low=1, high=2**20)
    scale_steps: bool = setting(False, "With Fourier features, divide each weight's step by its frequency.")
    rule: parts.Rule | Named | None = part_setting(None, "A part in place of the semi-gradient update.")
    approximator: parts.Approximator | Named = part_setting("linear", "The part that turns φ into values.")

    def composed_with(self, target: Any, rule: Any = None) -> parts.Composition:
        """For `compose`. The keywords pick a rule if none is given. Each goes to the part that has it."""
        if rule is not None and self.rule is not None:
            raise ValueError(f"{type(self).__name__} has a rule of its own. Leave out rule=.")
        names = ("trace", "optimizer", "trace_decay", "n_steps")
        keywords = {k: getattr(self, k) for k in names if getattr(self, k) != self.declared[k].default}
        rule = self.rule if rule is None else rule
        if rule is None:
            if self.n_steps > 1 and self.trace_decay > 0:
                raise ValueError("n_steps and trace_decay are two ways to look ahead. Pass one of them.")
            one_step = parts.TrueOnline if self.trace == "true_online" else parts.SemiGradient
            rule = parts.NStep if self.n_steps > 1 else one_step
            if rule is not parts.SemiGradient and self.trace in ("replacing", "true_online"):
                del keywords["trace"]
        for name, value in keywords.items():
            rule = with_setting(declared.build("rule", rule), name, value)
        return parts.Composition(target, rule, self.approximator)  # type: ignore[arg-type]
