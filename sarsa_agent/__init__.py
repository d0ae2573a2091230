"""Semi-gradient SARSA and its relatives as Stable-Baselines3 algorithms.

Names load on first use, so that the command starts without torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

from sarsa_envs import registry

if TYPE_CHECKING:
    from sarsa_agent.faults import DivergenceError as DivergenceError
    from sarsa_agent.learners import *
    from sarsa_agent.multiagent import IndependentLearners as IndependentLearners
    from sarsa_envs.schedules import RobbinsMonro as RobbinsMonro

_CONTROL = "SARSA", "ExpectedSARSA", "QLearning", "DifferentialSARSA"
_PREDICTION = "TD", "MonteCarlo", "EmphaticTD", "GTD2", "TDC", "TDRC", "LSTD"
LEARNERS = dict.fromkeys(_CONTROL + _PREDICTION, "sarsa_agent.learners")
registry.register_modules("learner", LEARNERS)
_MODULES = LEARNERS | {
    "IndependentLearners": "sarsa_agent.multiagent",
    "RobbinsMonro": "sarsa_envs.schedules",
    "DivergenceError": "sarsa_agent.faults",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
