"""`sarsa compare` and `sarsa sweep`."""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from sarsa_agent.cli import options
from sarsa_agent.cli.options import count_option, pairs_option, parse_pairs, parse_value

DEFAULT_STEPS = 50_000

_SCORES = "return, online_return, episode_length, reward_rate, rmsve, rmse or rmspbe."
_MEASURES = "final, area, steps_to_threshold or seconds_to_threshold."
_FOR_ONE = "A setting for all, as gamma=0.9, or for one, as dqn.gamma=0.9."
_AXIS = "Values as a,b,c; or, to sample, LOW..HIGH or log:LOW..HIGH."


def _shared_options(
    seeds: Annotated[int | None, count_option("How many seeds. Default: 5 to compare, 10 to sweep.")] = None,
    steps: Annotated[int | None, count_option(f"Each run's budget. Default: {DEFAULT_STEPS:,}.")] = None,
    episodes: Annotated[int | None, count_option("Each run's budget in episodes, in place of steps.")] = None,
    checkpoints: Annotated[int | None, count_option("How many points each curve has.")] = None,
    measurements: Annotated[int | None, count_option("Scores behind the area and the time to solve.")] = None,
    eval_episodes: Annotated[int | None, count_option("Evaluation episodes at each checkpoint.")] = None,
    eval_limit: Annotated[int | None, count_option("A time limit for evaluation alone.")] = None,
    score: Annotated[str | None, Option(help=_SCORES)] = None,
    threshold: Annotated[float | None, Option(help="The score that counts as solved.")] = None,
    stop_when_solved: Annotated[bool | None, Option("--stop-when-solved", help="End solved runs.")] = None,
    n_jobs: options.Jobs = -1,
    backend: Annotated[str, Option(help="auto, threads or processes.")] = "auto",
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    out: Annotated[Path | None, Option(help="A folder to save and resume in. Default: in results/.")] = None,
    imports: options.Imports = None,
    quiet: options.Quiet = False,
) -> None: ...


def _with_shared_options(command: Any) -> Any:
    """typer reads a command's options from its signature, where these take the place of `**shared`."""
    *own, _ = inspect.signature(command).parameters.values()
    command.__signature__ = inspect.Signature([*own, *inspect.signature(_shared_options).parameters.values()])
    return command


@_with_shared_options
def compare(
    envs: Annotated[list[str], typer.Argument(metavar="ID...", help="Env ids, or one study file.")],
    algos: Annotated[
        list[str] | None, Option(metavar="NAME...", help="Names or module:Class. Default: sarsa dqn ppo.")
    ] = None,
    settings: Annotated[list[str] | None, pairs_option("--set", _FOR_ONE)] = None,
    env_args: options.EnvArgs = None,
    defaults: Annotated[bool, Option("--defaults", help="Use no tuned settings.")] = False,
    untimed: Annotated[bool, Option("--untimed", help="No timings, so that runs go side by side.")] = False,
    **shared: Any,
) -> None:
    """Compare learners over several seeds: a table, CSV files and a plot."""
    arguments = _arguments("compare", envs, **shared, timed=False if untimed else None)
    from sarsa_agent import studies

    if "learners" not in arguments:
        names = [name for each in algos or ["sarsa,dqn,ppo"] for name in each.split(",") if name]
        pairs = parse_pairs(settings)
        learners = [studies.Learner(n, _settings_of(n, names, pairs), tuned=not defaults) for n in names]
        arguments |= {"envs": envs, "learners": learners}
    elif algos or settings or defaults:
        raise ValueError("The study file names its learners. Leave out --algos, --set and --defaults.")
    arguments["env_args"] = arguments.get("env_args", {}) | parse_pairs(env_args)
    _show(studies.compare(**arguments), arguments["out"])


@_with_shared_options
def sweep(
    env: Annotated[str, typer.Argument(metavar="ID", help="An env id, or a study file.")],
    algo: Annotated[str | None, Option(help="A name or module:Class. Default: sarsa.")] = None,
    grid: Annotated[list[str] | None, pairs_option("--grid", _AXIS)] = None,
    samples: Annotated[int | None, count_option("Draw this many candidates at random.")] = None,
    settings: options.Settings = None,
    env_args: options.EnvArgs = None,
    preset: Annotated[bool, Option("--preset", help="Start from the tuned settings.")] = False,
    select: Annotated[str | None, Option(help=_MEASURES)] = None,
    fresh_seeds: Annotated[int | None, count_option("Seeds to score the winner again. Default: 10.")] = None,
    **shared: Any,
) -> None:
    """Search a learner's settings, and score the winner on fresh seeds."""
    fixed = parse_pairs(settings) | {f"env.{name}": value for name, value in parse_pairs(env_args).items()}
    varied = parse_pairs(grid, _parse_axis)
    shared.update(algorithm=algo, tuned=preset or None)
    shared.update(samples=samples, select=select, fresh_seeds=fresh_seeds)
    arguments: dict[str, Any] = {"algorithm": "sarsa", "env": env} | _arguments("sweep", [env], **shared)
    from sarsa_agent import studies
    from sarsa_agent.studies.candidates import dotted

    for name, own, rival in (("grid", varied, fixed), ("fixed", fixed, varied)):
        arguments[name] = {k: v for k, v in dotted(arguments.get(name)).items() if k not in rival} | own
    _show(studies.sweep(**arguments), arguments["out"])


def _arguments(job: str, subjects: list[str], imports: Any, quiet: bool, **given: Any) -> dict[str, Any]:
    """The study file's arguments, if one is named, under the options that were typed."""
    typed = {name: value for name, value in given.items() if value is not None}
    options.import_modules(imports)
    stored: dict[str, Any] = {"steps": DEFAULT_STEPS}
    name = "-".join([*map(options.short_name, subjects[:3]), job])
    if any(each.lower().endswith(".toml") or Path(each).is_file() for each in subjects):
        from sarsa_agent.studies.files import read_study

        if len(subjects) > 1:
            raise ValueError("Give one study file, or else env ids.")
        found, stored = read_study(subjects[0])
        if found != job:
            raise ValueError(f"{subjects[0]} describes another job. Run it with `sarsa {found}`.")
        name = Path(subjects[0]).stem
    if typed.keys() & {"steps", "episodes"}:
        stored |= {"steps": None, "episodes": None}
    return stored | {"out": Path("results", name), "progress": not quiet} | typed


def _settings_of(name: str, names: list[str], pairs: dict[str, Any]) -> dict[str, Any]:
    """Settings for all learners, under those that start with this one's name."""
    prefixes = {each: f"{each.rpartition(':')[2].lower()}." for each in names}
    shared = {k: v for k, v in pairs.items() if not k.lower().startswith(tuple(prefixes.values()))}
    return shared | {k.partition(".")[2]: v for k, v in pairs.items() if k.lower().startswith(prefixes[name])}


def _parse_axis(text: str) -> Any:
    ends = [parse_value(end) for end in text.removeprefix("log:").split("..")]
    if len(ends) == 2 and all(isinstance(end, int | float) for end in ends):
        is_whole = all(isinstance(end, int) for end in ends) and ends != [0, 1]
        return {"low": ends[0], "high": ends[1], "log": text.startswith("log:"), "whole": is_whole}
    values = parse_value(text if text.startswith("[") else f"[{text}]")
    return values if isinstance(values, list) else [parse_value(each) for each in text.split(",")]


def _show(results: Any, folder: Path) -> None:
    from rich.console import Console

    from sarsa_agent.studies.report import report

    console = Console()
    if not console.is_terminal:
        console.width = max(console.width, 120)
    console.print(report(results))
    typer.echo(f"Tables and plot.png are in {folder}")
    if results.failed.all():
        raise typer.Exit(1)
