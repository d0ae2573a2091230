"""Semi-gradient SARSA and its relatives as Stable-Baselines3 algorithms.

Names load on first use, so that the command starts without torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

from sarsa_envs import registry

if TYPE_CHECKING:
    from sarsa_agent.errors import DivergenceError as DivergenceError
    from sarsa_agent.learners.control import SARSA as SARSA
    from sarsa_agent.learners.control import DifferentialSARSA as DifferentialSARSA
    from sarsa_agent.learners.control import ExpectedSARSA as ExpectedSARSA
    from sarsa_agent.learners.control import QLearning as QLearning
    from sarsa_agent.learners.gradient_td import GTD2 as GTD2
    from sarsa_agent.learners.gradient_td import TDC as TDC
    from sarsa_agent.learners.gradient_td import TDRC as TDRC
    from sarsa_agent.learners.least_squares import LSTD as LSTD
    from sarsa_agent.learners.prediction import TD as TD
    from sarsa_agent.learners.prediction import EmphaticTD as EmphaticTD
    from sarsa_agent.learners.prediction import MonteCarlo as MonteCarlo
    from sarsa_agent.multiagent import IndependentLearners as IndependentLearners
    from sarsa_envs.schedules import RobbinsMonro as RobbinsMonro

LEARNERS = {
    "SARSA": "sarsa_agent.learners.control",
    "ExpectedSARSA": "sarsa_agent.learners.control",
    "QLearning": "sarsa_agent.learners.control",
    "DifferentialSARSA": "sarsa_agent.learners.control",
    "TD": "sarsa_agent.learners.prediction",
    "MonteCarlo": "sarsa_agent.learners.prediction",
    "EmphaticTD": "sarsa_agent.learners.prediction",
    "GTD2": "sarsa_agent.learners.gradient_td",
    "TDC": "sarsa_agent.learners.gradient_td",
    "TDRC": "sarsa_agent.learners.gradient_td",
    "LSTD": "sarsa_agent.learners.least_squares",
}
registry.register_modules("learner", LEARNERS)
_MODULES = LEARNERS | {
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
