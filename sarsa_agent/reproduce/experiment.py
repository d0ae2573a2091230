"""An experiment's file: some sweeps with what they have in common, and the published numbers."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sarsa_agent.env_ids import find_env
from sarsa_agent.studies import Sweep, sweep
from sarsa_agent.studies.algorithms import find_algorithm
from sarsa_agent.studies.candidates import build_recipe, dotted
from sarsa_agent.studies.files import read_toml, sweep_arguments
from sarsa_agent.studies.population import Population
from sarsa_agent.studies.protocol import NO_HORIZON, budget
from sarsa_envs import checks


class Paths(NamedTuple):
    model: Any  # untrained
    positions: tuple[int, ...]
    weights: np.ndarray  # (runs, positions, d)
    population: Population


class Experiment:
    def __init__(self, path: Path, runs: int | None, n_jobs: int) -> None:
        data, self._n_jobs = read_toml(path), n_jobs
        self.title, self.draw, self.size = data["title"], data["draw"], data.get("size", (6.4, 4.2))
        self.published, self.axes = data.get("published", {}), data.get("axes", {})
        self.unchecked = data.get("unchecked", [])  # published values that are recalled from memory
        self.parts: dict[str, dict[str, Any]] = {}
        common = data.get("common", {})
        for label, own in data["sweeps"].items():
            merged = common | own | {"fixed": common.get("fixed", {}) | own.get("fixed", {})}
            self.parts[label] = part = sweep_arguments(merged, path)
            if runs is not None:
                part["seeds"] = min(part["seeds"], checks.whole_number("runs", runs))

    def sweep(self, label: str) -> Sweep:
        return sweep(**self.parts[label], measurements=1, fresh_seeds=0, n_jobs=self._n_jobs)

    def paths(self, label: str) -> Paths:
        """The weights, in place of a score, at each checkpoint of a part with no grid."""
        part = self.parts[label]
        unit, positions = budget(part.get("steps"), part.get("episodes"), part.get("checkpoints", 1))
        recipe = build_recipe(find_env(part["env"]), find_algorithm(part["algorithm"]), dotted(part["fixed"]))
        model, n_runs, weights = recipe.make_model(None), part["seeds"], []
        population = Population([model] * n_runs, range(n_runs), part.get("steps") or NO_HORIZON)
        for more in np.diff(positions, prepend=0).tolist():
            population.advance(**{unit: more})
            weights.append(population.weights.copy())
        return Paths(model, positions, np.stack(weights, axis=1), population)
