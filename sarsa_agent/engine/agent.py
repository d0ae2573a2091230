"""One learning step: encode the observation, choose the next action, and hand the transition to the rule."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sarsa_agent import faults, parts
from sarsa_agent.parts import part, per_stream, per_weight, scratch, supplied
from sarsa_agent.parts.policies import EpsilonGreedy
from sarsa_envs.portable import in_registers, row_of

# What an observation means. Termination wins over truncation.
STARTED, CONTINUED, TRUNCATED, TERMINATED = range(4)


@part
class Agent(NamedTuple):
    """The part that holds all the others. It alone sees the whole batch, and takes a stream's number."""

    approximator: parts.Approximator = parts.Linear()
    policy: parts.Policy = EpsilonGreedy()
    target: parts.Target = parts.Sampled()
    rule: parts.Rule = parts.SemiGradient()
    weights: np.ndarray = per_weight()
    indices: np.ndarray = per_stream(2, "n_indices", dtype=np.uint32, below="n_features")  # of S and of S′
    numbers: np.ndarray = per_stream(2, "n_numbers")
    q: np.ndarray = scratch("n_values")
    streams: np.ndarray = supplied()
    n_values: int = supplied()
    is_control: int = supplied()
    by_state: int = supplied()  # whether the rows of the policy's tables are states; else they are streams
    first_state: int = supplied()

    def perceive(self, i: int, observation: Sequence[float], event: int) -> int:
        """Encode where stream i has arrived. It reads no weights. Returns the event, or a fault."""
        stream = self.streams[i]
        if event != TERMINATED:
            own, following = row_of(self, stream.run, i), np.uint64(stream.turn ^ 1)
            if not own.approximator.encode(observation, (own.indices[following], own.numbers[following])):
                return faults.BAD_OBSERVATION
            if self.by_state:
                stream.row = int(observation[0]) - self.first_state
        return event

    def respond(self, i: int, reward: float, event: int) -> int:
        """Choose A′ where the stream has perceived itself to be, and learn. Returns A′, or a fault."""
        if event < 0:
            return event
        stream = self.streams[i]
        own, now, following = row_of(self, stream.run, i), stream.turn, np.uint64(stream.turn ^ 1)
        x, next_x = (own.indices[now], own.numbers[now]), (own.indices[following], own.numbers[following])
        taken, ratio, carry, stream.turn = stream.action, stream.ratio, stream.carry, following

        action, next_value, discount = 0, 0.0, 0.0
        if event != TERMINATED:
            q, discount = in_registers(own.q, self.n_values), stream.gamma
            own.approximator.values(own.weights, next_x, q)
            action = stream.action = own.policy.choose(stream, q)
            next_value, stream.carry = own.target.look_ahead(stream, q, action, own.policy)

        if event == STARTED:
            stream.past_steps += stream.age
            stream.past_return += stream.episode_return
            stream.age, stream.episode_return = 0, 0.0
            own.rule.begin(stream)
            return action
        rounded = np.float64(np.float32(reward))  # as DummyVecEnv rounds it, so that all routes agree
        if not abs(rounded) < math.inf:
            return faults.BAD_REWARD
        head, next_head, ratio = (taken, action, 1.0) if self.is_control else (0, 0, ratio)
        transition = parts.Transition(
            x, head, rounded, discount, next_x, next_head, next_value, ratio, carry, event != CONTINUED, 0.0
        )
        delta = own.rule.update(stream, own.approximator, own.weights, transition)
        stream.age += 1
        stream.episode_return += reward
        return action if abs(delta) < math.inf else stream.fault if stream.fault < 0 else faults.DIVERGED
