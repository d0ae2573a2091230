"""Adds our control learners to RL Zoo's table, then hands the command line over."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path
from typing import Any

from sarsa_agent.presets import preset, preset_ids
from sarsa_envs import registry

COMMANDS = ("train", "enjoy")
DEFAULT = {"policy": "LinearPolicy", "n_timesteps": 100_000}


def control_learners() -> dict[str, Any]:
    learners = {name.lower(): registry.find("learner", name) for name in registry.stock_names("learner")}
    return {name: learner for name, learner in learners.items() if learner.is_control}


def configuration(algorithm: str) -> dict[str, dict[str, Any]]:
    """A learner's presets in the Zoo's format. Other ids get the learner's defaults."""
    entries = {"default": DEFAULT}
    for env_id in preset_ids():
        tuned = preset(env_id)
        settings = tuned.for_learner(control_learners()[algorithm], {})
        entries[env_id] = DEFAULT | settings | {"n_timesteps": tuned.steps}
        if isinstance(rate := settings["learning_rate"], dict):
            entries[env_id]["learning_rate"] = f"lin_{rate['start']}"  # the Zoo's fall to zero
    return entries


def sample_settings(trial: Any, *_: Any) -> dict[str, Any]:
    """What `-optimize` searches. The features and the kind of trace stay those of the configuration."""
    trial.suggest_float("learning_rate", 1e-3, 0.5, log=True)
    trial.suggest_float("epsilon", 1e-3, 0.5, log=True)
    trial.suggest_float("trace_decay", 0.0, 0.95)
    return as_settings(trial.params)


def as_settings(sampled: dict[str, Any]) -> dict[str, Any]:
    return sampled | {"learning_rate": {"kind": "linear", "start": sampled["learning_rate"]}}


def main() -> None:
    command, *arguments = sys.argv[1:] or [""]
    if command not in COMMANDS:
        sys.exit(f"Usage: python -m sarsa_agent.zoo {{{','.join(COMMANDS)}}} --algo sarsa --env ID [options]")
    try:
        import rl_zoo3
        import yaml

        script = importlib.import_module(f"rl_zoo3.{command}")
    except ModuleNotFoundError as error:
        sys.exit(f"RL Zoo needs the module {error.name}. Install it with: pip install 'sarsa-suite[zoo]'")
    ours = control_learners()
    rl_zoo3.ALGOS.update(ours)
    searches = importlib.import_module("rl_zoo3.hyperparams_opt")
    searches.HYPERPARAMS_SAMPLER.update(dict.fromkeys(ours, sample_settings))
    searches.HYPERPARAMS_CONVERTER.update(dict.fromkeys(ours, as_settings))
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--algo", default="sarsa", type=str.lower)
    chosen, others = parser.parse_known_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        sys.argv[1:] = ["--algo", chosen.algo, *others]
        if command == "train" and chosen.algo in ours:
            presets = Path(folder, "presets.yml")
            presets.write_text(yaml.safe_dump(configuration(chosen.algo)), encoding="utf-8")
            sys.argv[1:1] = ["--conf-file", str(presets)]  # the user's own comes later, and so wins
        getattr(script, command)()
