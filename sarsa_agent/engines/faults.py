"""The error for each fault that stops a lane."""

from sarsa_agent.errors import DivergenceError
from sarsa_agent.rules import state

_CAUSES = {
    state.BAD_OBSERVATION: "the observation holds NaN or infinity, or lies outside its finite space. "
    "Check what the env returns.",
    state.BAD_REWARD: "the reward is NaN, infinite or too large for float32. Check what the env returns.",
    state.DIVERGED: "the weights diverged and are no longer finite. Lower learning_rate; off-policy, "
    "TDC, GTD2 and TDRC converge where TD does not.",
    state.EPISODE_TOO_LONG: "the episode is longer than MonteCarlo has room for. Give the env a time limit "
    "with gymnasium.wrappers.TimeLimit, or use TD.",
    state.NOT_CONTINUING: "the episode terminated, but the average reward is for tasks that go on for ever. "
    "Use SARSA.",
    state.ENDLESS: "the episode may never end, so a budget in episodes may never be spent. Give the "
    "budget in steps, or give the env a time limit with max_episode_steps.",
}


def error(fault: int, steps_learned: int) -> ValueError:
    step = steps_learned + (
        fault not in (state.DIVERGED, state.EPISODE_TOO_LONG, state.ENDLESS)
    )  # others precede the update
    kind = DivergenceError if fault >= state.DIVERGED else ValueError
    return kind(f"Learning stopped at step {step:,}: {_CAUSES[fault]}")
