"""The work of `sarsa evaluate`, which is slow to import."""

import dataclasses
from pathlib import Path
from typing import Any

import typer
from PIL import Image
from tqdm.auto import tqdm

from sarsa_agent.cli import options
from sarsa_agent.env_ids import find_env
from sarsa_agent.sb3 import env_record
from sarsa_agent.storage import archive, values
from sarsa_agent.studies.report import count, figure
from sarsa_agent.studies.scores import Evaluator
from sarsa_agent.studies.setups import Recipe
from sarsa_agent.studies.statistics import ENOUGH, mean_interval
from sarsa_envs.files import atomic_path
from sarsa_envs.games.ids import make_game

MAX_FRAMES = 500
_MAX_FPS = 50  # browsers slow down a faster GIF
_DRAWN = {"render_mode": "rgb_array"}


def find_recipe(path: Path, data: dict[str, Any], env: str | None, arguments: dict[str, Any]) -> Recipe:
    """The env that is named, or else the very one that the model learned on."""

    trained_on, record = data["counters"]["env_id"], data.get("env") or {}
    if not (env or trained_on):
        raise ValueError(f"{path} learned on an env with no id. Name one with --env.")
    if not env and ":" in trained_on:
        raise ValueError(f"{path} names a module, and opening a file imports none. Name the env with --env.")
    spec = find_env(env or trained_on)
    saved = (record.get("arguments") or data.get("env_args", {})) if spec.id == trained_on else {}
    kept = {name: value for name, value in saved.items() if values.is_whole(value)}
    recipe = Recipe(spec, archive.stored_class(data), env_args=kept | arguments)
    if env:
        return recipe
    wrappers = set(record.get("wrappers", ())) - {each.name for each in spec.additional_wrappers}
    lost = saved.keys() - kept.keys() - arguments.keys()
    difference = f"the wrapper {min(wrappers)}" if wrappers else f"its own {min(lost)}" if lost else None
    if not (difference or arguments):
        with recipe.make_env() as made, recipe.make_env() as spare:
            difference = env_record.difference(data, made, spare)
    if difference:
        raise ValueError(
            f"{path} learned on {spec.id} with {difference}, which the file cannot give back. Score it in "
            f"Python on that env or, to score it on this one all the same, add --env {spec.id}."
        )
    return recipe


def score_learner(path: Path, recipe: Recipe, episodes: int, seed: int, gif: Any, quiet: bool) -> None:
    model, returns = archive.load_model(path, recipe.make_env()), list[float]()
    typer.echo(f"{type(model).__name__} on {recipe.spec.id}, after {model.num_timesteps:,} steps")
    if model.is_control:
        with Evaluator(recipe, episodes) as player, tqdm(None, "Episodes", episodes, disable=quiet) as bar:
            for batch in player.batches(model, seed):
                returns.extend(batch)
                bar.update(len(batch))
        _print_returns("Return", returns)
    elif (exact := model.exact) is None:
        raise ValueError(f"{recipe.spec.id} has no exact values to score by. Use model.values in Python.")
    else:
        weights = model.weights
        typer.echo(f"RMSVE {exact.rmsve(weights):.6g}, RMSPBE {exact.rmspbe(weights):.6g} (exact)")
    if gif:
        with Evaluator(dataclasses.replace(recipe, env_args=recipe.env_args | _DRAWN), 1) as evaluator:
            film = _Film(evaluator.envs[0])
            evaluator.mean_return(model, seed, film.shoot)
            film.shoot()
        film.save(gif)


def score_players(model: Any, frozen: dict, episodes: int, seed: int, plot: Path, gif: Path | None) -> None:
    from sarsa_agent.multiagent.plots import plot_returns

    if model.env is None:
        raise ValueError("The model learned on a game with no id. Name one with --env.")
    returns = model.evaluate(episodes, seed, frozen)
    for player in returns:
        _print_returns(f"Return of {player}", list(returns[player]))
    options.save_figure(plot_returns(returns), plot)
    if gif:
        film = _Film(make_game(model.env_id, **model.env_kwargs | _DRAWN))
        model.evaluate(1, seed, frozen, film.env, film.shoot)
        film.save(gif)


def _print_returns(subject: str, returns: list[float]) -> None:
    mean, low, high = map(figure, mean_interval(returns))
    interval = f"95% interval {low} to {high}" if len(returns) >= ENOUGH else "too few for an interval"
    detail = f" ({interval}; range {figure(min(returns))} to {figure(max(returns))})" * (len(returns) > 1)
    typer.echo(f"{subject} over {count(len(returns), 'episode')}: {mean}{detail}")


class _Film:
    def __init__(self, env: Any) -> None:
        if "rgb_array" not in env.metadata.get("render_modes", ()):
            raise ValueError("This env draws no pictures (it has no rgb_array mode). Leave out --gif.")
        self.env, self._frames = env, list[Image.Image]()

    def shoot(self) -> None:
        if len(self._frames) < MAX_FRAMES:
            self._frames.append(Image.fromarray(self.env.render()).quantize())

    def save(self, path: Path) -> None:
        first, *rest = self._frames
        with atomic_path(path) as scratch:
            duration = 1000 / min(self.env.metadata.get("render_fps") or 30, _MAX_FPS)
            first.save(scratch, save_all=True, append_images=rest, duration=duration, loop=0)
        typer.echo(f"Saved {path}" + f" (the first {MAX_FRAMES} steps)" * (len(self._frames) == MAX_FRAMES))
