"""Semi-gradient SARSA and its relatives as Stable-Baselines3 algorithms.

Names load on first use, so that the command starts without torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

import sarsa_envs  # noqa: F401  (registers the ids)

if TYPE_CHECKING:
    from sarsa_agent.errors import DivergenceError as DivergenceError
    from sarsa_agent.linear.control import SARSA as SARSA
    from sarsa_agent.linear.control import DifferentialSARSA as DifferentialSARSA
    from sarsa_agent.linear.control import ExpectedSARSA as ExpectedSARSA
    from sarsa_agent.linear.control import QLearning as QLearning
    from sarsa_agent.linear.gradient import GTD2 as GTD2
    from sarsa_agent.linear.gradient import TDC as TDC
    from sarsa_agent.linear.gradient import TDRC as TDRC
    from sarsa_agent.linear.least_squares import LSTD as LSTD
    from sarsa_agent.linear.prediction import TD as TD
    from sarsa_agent.linear.prediction import EmphaticTD as EmphaticTD
    from sarsa_agent.linear.prediction import MonteCarlo as MonteCarlo
    from sarsa_agent.multiagent import IndependentLearners as IndependentLearners
    from sarsa_envs.schedules import RobbinsMonro as RobbinsMonro

LEARNERS = {
    "SARSA": "sarsa_agent.linear.control",
    "ExpectedSARSA": "sarsa_agent.linear.control",
    "QLearning": "sarsa_agent.linear.control",
    "DifferentialSARSA": "sarsa_agent.linear.control",
    "TD": "sarsa_agent.linear.prediction",
    "MonteCarlo": "sarsa_agent.linear.prediction",
    "EmphaticTD": "sarsa_agent.linear.prediction",
    "GTD2": "sarsa_agent.linear.gradient",
    "TDC": "sarsa_agent.linear.gradient",
    "TDRC": "sarsa_agent.linear.gradient",
    "LSTD": "sarsa_agent.linear.least_squares",
}
_MODULES = LEARNERS | {
    "NeuralSARSA": "sarsa_agent.neural",
    "IndependentLearners": "sarsa_agent.multiagent",
    "RobbinsMonro": "sarsa_envs.schedules",
    "DivergenceError": "sarsa_agent.errors",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
