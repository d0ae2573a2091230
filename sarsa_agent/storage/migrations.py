"""Models of earlier formats, as data of the present one. The names here are those in files."""

from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]

_LEARNED = {
    "average_reward": "rule.Differential.average_reward",
    "secondary": "rule.GradientTD.h",
    "secondary_scale": "rule.GradientTD.scale",
    "A": "rule.LeastSquares.A",
    "b": "rule.LeastSquares.b",
}
_MEMORY = {"TrueOnline": "rule.TrueOnline.old_value", "Emphatic": "rule.trace.Emphatic.followon"}
_WAITING = {"rewards": "rewards", "ratios": "ratios", "indices": "indices", "values": "numbers"}


def from_format_1(data: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Format 1 had a class of its own for networks, and named arrays by no part."""
    if data["algorithm"] == "IndependentLearners":
        return data | {"models": [from_format_1(*model) for model in data["models"]]}, arrays
    state, settings = dict(data["state"]), data["settings"]
    if data["algorithm"] == "NeuralSARSA":
        streams, episodes = (actor := state.pop("actor"))["lanes"], actor["episodes"]
        episodes = episodes and {"envs": episodes["envs"], "streams": streams, "memory": episodes}
        state["training"] = {"random": streams["random"], "episodes": episodes}
        return data | {"algorithm": "SARSA", "state": state}, arrays
    if episodes := state["training"]["episodes"]:
        state["training"] = state["training"] | {"episodes": _episodes(episodes, data["algorithm"], settings)}
    learned = {_LEARNED.get(name, name): np.atleast_1d(array) for name, array in arrays.items()}
    if "is_unsolved" in learned:
        is_unsolved = learned.pop("is_unsolved")
        learned["rule.LeastSquares.solved_with"] = np.where(is_unsolved, -1.0, settings["regularisation"])
    return data | {"state": state}, learned


def _episodes(episodes: dict[str, Any], learner: str, settings: dict[str, Any]) -> dict[str, Any]:
    old, (rule, n_steps, *_) = episodes["lanes"], episodes["rule"].split()
    n, path, counts = len(old["age"]), "rule.rule." if learner == "DifferentialSARSA" else "rule.", {}
    arrays = {"indices": old["indices"].reshape(n, 2, old["indices"].shape[1])}
    arrays["numbers"] = old["values"].reshape(n, 2, old["values"].shape[1])
    if rule == "NStep":
        arrays |= {f"{path}NStep.{new}": old[f"waiting_{name}"] for name, new in _WAITING.items()}
        arrays[f"{path}NStep.actions"] = old["waiting_heads"].astype(np.int64)
        counts[f"{path}NStep.n_steps"] = 2**53 if learner == "MonteCarlo" else int(float(n_steps))
    if "trace_counts" in old:
        z = f"{path}{'trace.' if rule in ('Traces', 'Emphatic') else ''}z.SparseVector."
        arrays |= {z + "length": old["trace_counts"][:, None], z + "floor": np.zeros((n, 1))}
        arrays |= {z + "indices": old["trace_indices"], z + "amounts": old["trace_amounts"]}
    if rule in _MEMORY:
        arrays[_MEMORY[rule]] = old["memory"][:, None]
    # Its traces had already been decayed for the next step, so this coefficient undoes the decay to come.
    carry = np.full(n, 1 / (settings.get("gamma", 1) * settings.get("trace_decay", 0) or 1))
    memory = {"arrays": arrays, "counts": counts}
    return {"envs": episodes["envs"], "streams": old | {"carry": carry}, "memory": memory}
