"""The parts that learners are made of, and all that it takes to write one. See docs/your-own-rule.md."""

from sarsa_agent.parts.actions import Actions
from sarsa_agent.parts.approximators import Linear, td_error
from sarsa_agent.parts.composition import Composition
from sarsa_agent.parts.declaring import part, per_run, per_stream, per_weight, scratch, setting, supplied
from sarsa_agent.parts.optimizers import SGD, Adagrad, Adam, RMSProp
from sarsa_agent.parts.policies import uniform
from sarsa_agent.parts.protocols import (
    Approximator,
    Context,
    Optimizer,
    Policy,
    Rule,
    Stream,
    Target,
    Trace,
    Transition,
    Vector,
)
from sarsa_agent.parts.rules.differential import Differential, with_baseline
from sarsa_agent.parts.rules.gradient_td import GradientTD
from sarsa_agent.parts.rules.least_squares import LeastSquares
from sarsa_agent.parts.rules.n_step import TO_THE_END, NStep
from sarsa_agent.parts.rules.semi_gradient import SemiGradient
from sarsa_agent.parts.rules.true_online import TrueOnline
from sarsa_agent.parts.targets import Expected, Greedy, Sampled, StateValue
from sarsa_agent.parts.traces import Accumulating, Emphatic, NoTrace, Replacing
from sarsa_agent.parts.vectors import Scaled, SparseVector, add

__all__ = [  # noqa: RUF022  (by kind)
    "Approximator", "Optimizer", "Policy", "Rule", "Target", "Trace",
    "Actions", "Composition", "Context", "Stream", "Transition", "Vector",
    "part", "setting", "per_run", "per_stream", "per_weight", "scratch", "supplied",
    "Scaled", "SparseVector", "add", "td_error", "uniform", "with_baseline",
    "Linear", "SGD", "Adagrad", "RMSProp", "Adam", "Sampled", "Expected", "Greedy", "StateValue",
    "NoTrace", "Accumulating", "Replacing", "Emphatic",
    "SemiGradient", "NStep", "TO_THE_END", "TrueOnline", "Differential", "GradientTD", "LeastSquares",
]  # fmt: skip
