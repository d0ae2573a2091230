"""The best possible score on an env, and the score that counts as solved."""

from typing import Any, NamedTuple

from sarsa_agent.studies.env_copies import is_as_registered
from sarsa_agent.studies.protocol import Protocol
from sarsa_agent.studies.setups import Recipe
from sarsa_envs import checks

MARGIN = 0.2  # where no threshold is published, solved means within this share of the optimum


class Targets(NamedTuple):
    optimum: float | None
    threshold: float | None


def find_targets(recipe: Recipe, protocol: Protocol, threshold: Any, with_optimum: bool) -> Targets:
    """`threshold` is the user's, or None. The optimum of a continuous task takes seconds to find."""
    is_return, optimum = protocol.score == "return", None
    if is_return and with_optimum:
        from sarsa_envs.analysis import best_return

        best = best_return(recipe.make_bare_env(protocol.eval_limit))
        optimum = None if best is None else float(f"{best:.6g}")
    if threshold is not None:
        return Targets(optimum, checks.number("threshold", threshold))
    published = recipe.spec.reward_threshold
    is_its_task = is_as_registered(recipe.spec) and not recipe.env_args and not protocol.eval_limit
    if is_return and published is not None and is_its_task and (optimum is None or published <= optimum):
        return Targets(optimum, float(published))
    return Targets(optimum, optimum - MARGIN * abs(optimum) if optimum else None)
