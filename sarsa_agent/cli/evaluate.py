"""`sarsa evaluate`."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from sarsa_agent.cli import options
from sarsa_agent.cli.options import parse_pairs

MAX_FRAMES = 500
_MAX_FPS = 50  # browsers slow down a faster GIF


def evaluate(
    path: Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model.")],
    env: Annotated[str | None, typer.Option(metavar="ID", help="Default: the env it learned on.")] = None,
    episodes: Annotated[int, typer.Option(min=1, max=1_000_000, metavar="N", help="How many to play.")] = 100,
    seed: options.Seed = 0,
    gif: Annotated[Path | None, typer.Option(help="Save the first episode here as a GIF.")] = None,
    env_args: options.EnvArgs = None,
    freeze: options.Freeze = None,
    force: options.Force = False,
    imports: options.Imports = None,
    quiet: options.Quiet = False,
) -> None:
    """Score a saved model's deterministic policy, or its value error."""
    from sarsa_agent.storage import archive

    arguments, frozen = parse_pairs(env_args), parse_pairs(freeze, options.parse_player)
    gif = gif and options.free_path(gif, "episode.gif", force)
    if gif and gif.suffix.lower() != ".gif":
        raise ValueError(f"{gif} must end in .gif.")
    data, _ = archive.read(path)
    options.import_modules(imports)
    if data.get("algorithm") == "IndependentLearners":
        from sarsa_agent.multiagent import IndependentLearners

        plot = options.free_path(None, f"{path.with_suffix('')}-returns.png", force)
        _evaluate_players(
            IndependentLearners.load(path, env, env_kwargs=arguments), frozen, episodes, seed, plot, gif
        )
        return
    if frozen:
        raise ValueError(f"--freeze is for games, and {path} holds one learner.")
    recipe = _recipe(path, data, env, arguments)
    spec = recipe.spec
    model = archive.load_model(path, recipe.make_env())
    typer.echo(f"{data['algorithm']} on {spec.id}, after {model.num_timesteps:,} steps")
    if model.is_control:
        _print_returns("Return", _play(model, recipe, episodes, seed, quiet))
    else:
        exact = model.exact
        if exact is None:
            raise ValueError(
                f"{spec.id} has no exact values to score a prediction learner by. Use model.values."
            )
        typer.echo(
            f"RMSVE {exact.rmsve(model.weights):.6g}, RMSPBE {exact.rmspbe(model.weights):.6g} (exact)"
        )
    if gif:
        filmed = dataclasses.replace(recipe, env_args=recipe.env_args | {"render_mode": "rgb_array"})
        with filmed.make_env() as scene:
            _save_gif(_frames(model, scene, seed), scene.metadata, gif)


def _recipe(path: Path, data: dict[str, Any], env: str | None, arguments: dict[str, Any]) -> Any:
    """The env that is named, or else the very one that the model learned on."""
    from sarsa_agent.env_ids import find_env
    from sarsa_agent.sb3 import env_record
    from sarsa_agent.storage import archive, values
    from sarsa_agent.studies.setups import Recipe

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


def _play(model: Any, recipe: Any, episodes: int, seed: int, quiet: bool) -> list[float]:
    from sarsa_agent.studies.evaluation import Evaluator
    from sarsa_agent.studies.execution import progress_bar

    returns: list[float] = []
    with Evaluator(recipe, episodes) as evaluator, progress_bar("Episodes", not quiet, episodes) as advance:
        for batch in evaluator.batches(model, seed):
            returns.extend(batch)
            advance(len(batch))
    return returns


def _evaluate_players(
    model: Any, frozen: dict, episodes: int, seed: int, plot: Path, gif: Path | None
) -> None:
    from sarsa_agent.multiagent.plots import plot_returns
    from sarsa_envs.games.ids import make_game

    if model.env is None:
        raise ValueError("The model learned on a game with no id. Name one with --env.")
    returns = model.evaluate(episodes, seed, frozen)
    for player in returns:
        _print_returns(f"Return of {player}", list(returns[player]))
    options.save_figure(plot_returns(returns), plot)
    if gif:
        scene = make_game(model.env_id, **model.env_kwargs | {"render_mode": "rgb_array"})
        frames: list[Any] = []

        def film() -> None:
            if len(frames) < MAX_FRAMES:
                frames.append(scene.render())

        model.evaluate(1, seed, frozen, scene, film)
        _save_gif(iter(frames), scene.metadata, gif)


def _print_returns(subject: str, returns: list[float]) -> None:
    from sarsa_agent.studies.report import count, figure
    from sarsa_agent.studies.statistics import ENOUGH, mean_interval

    mean, low, high = mean_interval(returns)
    extremes = f"{figure(min(returns))} to {figure(max(returns))}"
    interval = (
        f"95% interval {figure(low)} to {figure(high)}"
        if len(returns) >= ENOUGH
        else "too few for an interval"
    )
    spread = f"{interval}; range {extremes}"
    detail = f" ({spread})" if len(returns) > 1 else ""
    typer.echo(f"{subject} over {count(len(returns), 'episode')}: {figure(mean)}{detail}")


def _frames(model: Any, env: Any, seed: int) -> Iterator[Any]:
    from sarsa_agent.studies.evaluation import evaluation_seed, mask_reader

    observation, info = env.reset(seed=evaluation_seed(seed))
    read_mask = mask_reader(model)
    yield env.render()
    while True:
        mask = read_mask and read_mask(env, info)
        action, _ = model.predict(observation, deterministic=model.is_control, action_masks=mask)
        observation, _, terminated, truncated, info = env.step(action.item())
        yield env.render()
        if terminated or truncated:
            return


def _save_gif(frames: Iterator[Any], metadata: dict[str, Any], path: Path) -> None:
    import itertools

    from PIL import Image

    from sarsa_envs.files import atomic_path

    if "rgb_array" not in metadata.get("render_modes", ()):
        raise ValueError("This env draws no pictures (it has no rgb_array mode). Leave out --gif.")
    first, *rest = (Image.fromarray(frame).quantize() for frame in itertools.islice(frames, MAX_FRAMES))
    with atomic_path(path) as scratch:
        duration = 1000 / min(metadata.get("render_fps") or 30, _MAX_FPS)
        first.save(scratch, save_all=True, append_images=rest, duration=duration, loop=0)
    typer.echo(f"Saved {path}" + (f" (the first {MAX_FRAMES} steps)" if len(rest) + 1 == MAX_FRAMES else ""))
