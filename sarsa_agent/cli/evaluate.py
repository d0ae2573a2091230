"""`sarsa evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

import sarsa_agent
from sarsa_agent.cli import options
from sarsa_agent.cli.options import parse_pairs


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

    arguments, gif = parse_pairs(env_args), gif and options.free_path(gif, "episode.gif", force)
    if gif and gif.suffix.lower() != ".gif":
        raise ValueError(f"{gif} must end in .gif.")
    data, _ = archive.read(path)
    options.import_modules(imports)
    from sarsa_agent.cli import scoring

    if data.get("algorithm") == "IndependentLearners":
        frozen = parse_pairs(freeze, options.parse_player)
        plot = options.free_path(None, f"{path.with_suffix('')}-returns.png", force)
        model = sarsa_agent.IndependentLearners.load(path, env, env_kwargs=arguments)
        scoring.score_players(model, frozen, episodes, seed, plot, gif)
    elif freeze:
        raise ValueError(f"--freeze is for games, and {path} holds one learner.")
    else:
        recipe = scoring.find_recipe(path, data, env, arguments)
        scoring.score_learner(path, recipe, episodes, seed, gif, quiet)
