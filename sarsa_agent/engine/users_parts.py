"""Our compiled code checks no index. Where a user's part gives it arrays or indices, a checked copy runs.

The agent's own calls keep the unchecked parts, which is most of a step's work.
"""

from typing import Any, NamedTuple

import numpy as np

from sarsa_agent.engine.agent import Agent
from sarsa_agent.parts import Approximator, Policy, Rule, Stream, Target, Transition
from sarsa_envs import registry
from sarsa_envs.declared import walk
from sarsa_envs.portable.marks import checked


@checked
class CheckedRule(NamedTuple):
    rule: Rule
    approximator: Approximator

    def begin(self, stream: Stream) -> None:
        self.rule.begin(stream)

    def update(self, stream: Stream, approximator: Approximator, w: np.ndarray, t: Transition) -> float:
        return self.rule.update(stream, self.approximator, w, t)


@checked
class CheckedTarget(NamedTuple):
    target: Target
    policy: Policy

    def look_ahead(self, stream: Stream, q: np.ndarray, action: int, policy: Policy) -> tuple[float, float]:
        return self.target.look_ahead(stream, q, action, self.policy)


def with_checks(agent: Agent) -> Agent:
    if _has_users(agent.rule) or _has_users(agent.approximator):
        agent = agent._replace(rule=CheckedRule(agent.rule, agent.approximator))
    if _has_users(agent.target):
        agent = agent._replace(target=CheckedTarget(agent.target, agent.policy))
    return agent


def _has_users(part: Any) -> bool:
    return not all(registry.is_stock(type(each)) for _, each in walk(part))
