"""`sarsa train`."""

from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import typer

from sarsa_agent.cli import options
from sarsa_agent.cli.options import count_option, parse_pairs
from sarsa_envs.games.ids import is_game

DEFAULT_STEPS = 200_000


def train(
    env: Annotated[str, typer.Argument(metavar="ID", help="An env or game id.")],
    algo: Annotated[str | None, typer.Option(help="One of the suite's learners. Default: sarsa.")] = None,
    preset: Annotated[bool, typer.Option("--preset", help="Use the id's tuned settings and budget.")] = False,
    steps: Annotated[int | None, count_option(f"Default: the preset's, or {DEFAULT_STEPS:,}.")] = None,
    seed: options.Seed = 0,
    settings: options.Settings = None,
    env_args: options.EnvArgs = None,
    shared: Annotated[bool, typer.Option("--shared", help="In a game, players share weights.")] = False,
    freeze: options.Freeze = None,
    out: Annotated[Path | None, typer.Option(help="The model's file. Default: ID-ALGO.zip.")] = None,
    force: options.Force = False,
    imports: options.Imports = None,
    quiet: options.Quiet = False,
) -> None:
    """Train one learner, or a game's players, and save the model."""
    given, arguments = parse_pairs(settings), parse_pairs(env_args)
    options.import_modules(imports)
    frozen = parse_pairs(freeze, options.parse_player)
    from sarsa_agent.env_ids import find_env
    from sarsa_agent.presets import preset as find_preset
    from sarsa_agent.studies.algorithms import find_algorithm, is_ours
    from sarsa_agent.studies.candidates import build_recipe

    spec, budget = find_env(env), DEFAULT_STEPS
    tuned = find_preset(spec.id) if preset else None
    algorithm = find_algorithm(algo or (tuned.algorithm if tuned else "sarsa"))
    if not is_ours(algorithm):
        raise ValueError(f"train saves the suite's learners. Run {algorithm.__name__} with `sarsa compare`.")
    if tuned:
        given, budget = tuned.for_learner(algorithm, given) | given, tuned.steps
    path = options.free_path(out, f"{options.short_name(spec.id)}-{algorithm.__name__.lower()}.zip", force)
    recipe = build_recipe(spec, algorithm, given, arguments)
    if is_game(spec.id):
        from sarsa_agent.multiagent import IndependentLearners

        seats: dict[str, Any] = {"algorithm": algorithm, "shared": shared, "frozen": frozen, "seed": seed}
        policy = recipe.settings.pop("policy", next(iter(algorithm.policy_aliases)))
        model: Any = IndependentLearners(policy, spec.id, env_kwargs=arguments, **seats | recipe.settings)
    elif shared or frozen:
        raise ValueError(f"--shared and --freeze are for games, and {spec.id} has one player.")
    else:
        model = recipe.make_model(seed)
    is_whole = _learn(model, budget if steps is None else steps, quiet)
    model.save(path)
    if is_game(spec.id) and model.num_timesteps:
        from sarsa_agent.multiagent.plots import plot_history

        picture = options.free_path(None, str(path.with_suffix(".png")), force)
        options.save_figure(plot_history(model.history), picture)
    _summarise(model, algorithm.__name__, spec.id, path)
    if not is_whole:
        raise typer.Exit(130)


def _learn(model: Any, steps: int, quiet: bool) -> bool:
    """Whether it ran to the end. Ctrl-C leaves a usable model, which is worth saving."""
    try:
        model.learn(steps, progress_bar=not quiet)
    except KeyboardInterrupt:
        typer.echo("Interrupted.", err=True)
        return False
    return True


def _summarise(model: Any, name: str, env_id: str, path: Path) -> None:
    typer.echo(f"{name} on {env_id}: {model.num_timesteps:,} steps on the {model.engine_used} engine.")
    if returns := [episode["r"] for episode in getattr(model, "ep_info_buffer", None) or ()]:
        typer.echo(f"Mean return of the last {len(returns)} training episodes: {fmean(returns):.4g}")
    if getattr(model, "num_games", 0):
        recent = model.history.frame(10).query("games > 0").iloc[-1]
        means = ", ".join(f"{player} {recent[str(player)]:.4g}" for player in model.players)
        typer.echo(f"Mean return of the last {int(recent['games']):,} training games: {means}")
    typer.echo(f"Saved {path}. Score it with: sarsa evaluate {path}")
