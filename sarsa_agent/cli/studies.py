"""`sarsa compare` and `sarsa sweep`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sarsa_agent.cli import options
from sarsa_agent.cli.options import count_option, pairs_option, parse_pairs, parse_value

DEFAULT_STEPS = 50_000

Seeds = Annotated[int | None, count_option("How many seeds. Default: 5 to compare, 10 to sweep.")]
Steps = Annotated[int | None, count_option(f"Each run's budget in steps. Default: {DEFAULT_STEPS:,}.")]
Episodes = Annotated[int | None, count_option("Each run's budget in episodes, in place of steps.")]
Checkpoints = Annotated[int | None, count_option("How many points each curve has.")]
Measurements = Annotated[
    int | None, count_option("How many scores the area and the time to solve come from.")
]
EvalEpisodes = Annotated[int | None, count_option("Evaluation episodes at each checkpoint.")]
EvalLimit = Annotated[int | None, count_option("A time limit for evaluation, in place of the env's.")]
Score = Annotated[
    str | None,
    typer.Option(help="return, online_return, episode_length, reward_rate, rmsve, rmse or rmspbe."),
]
Threshold = Annotated[float | None, typer.Option(help="The score that counts as solved.")]
Stop = Annotated[bool | None, typer.Option("--stop-when-solved", help="End each run at the threshold.")]
Jobs = Annotated[int, typer.Option("--jobs", "--n-jobs", "-j", help="Workers; -1 is one for each core.")]
Backend = Annotated[str, typer.Option(help="auto, threads or processes.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Out = Annotated[
    Path | None, typer.Option(help="The results folder, where a study resumes. Default: in results/.")
]

_PASSED_ON = (
    *("seeds", "steps", "episodes", "checkpoints", "eval_episodes", "eval_limit", "score", "threshold"),
    *("measurements", "stop_when_solved", "samples", "select", "fresh_seeds"),
    *("n_jobs", "backend", "scheduler"),
)


def compare(
    envs: Annotated[list[str], typer.Argument(metavar="ID...", help="Env ids, or one study file.")],
    algos: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME...", help="Names or module:Class. Default: sarsa dqn ppo."),
    ] = None,
    seeds: Seeds = None,
    steps: Steps = None,
    episodes: Episodes = None,
    settings: Annotated[
        list[str] | None,
        pairs_option("--set", "A setting for all, as gamma=0.9, or for one, as dqn.gamma=0.9."),
    ] = None,
    env_args: options.EnvArgs = None,
    defaults: Annotated[bool, typer.Option("--defaults", help="Use no tuned settings.")] = False,
    checkpoints: Checkpoints = None,
    measurements: Measurements = None,
    eval_episodes: EvalEpisodes = None,
    eval_limit: EvalLimit = None,
    score: Score = None,
    threshold: Threshold = None,
    stop_when_solved: Stop = None,
    untimed: Annotated[
        bool,
        typer.Option("--untimed", help="Leave out the timings, so that compiled runs can go side by side."),
    ] = False,
    n_jobs: Jobs = -1,
    backend: Backend = "auto",
    scheduler: Scheduler = None,
    out: Out = None,
    imports: options.Imports = None,
    quiet: options.Quiet = False,
) -> None:
    """Compare learners over several seeds: a table, CSV files and a plot."""
    given = dict(locals())
    arguments = _arguments("compare", envs, given)
    from sarsa_agent import studies

    if "learners" not in arguments:
        names = [name for each in algos or ["sarsa,dqn,ppo"] for name in each.split(",") if name]
        pairs = parse_pairs(settings)
        learners = [studies.Learner(n, _settings_of(n, names, pairs), tuned=not defaults) for n in names]
        arguments |= {"envs": envs, "learners": learners}
    elif algos or settings or defaults:
        raise ValueError(
            "The study file names its learners. Edit it, in place of --algos, --set or --defaults."
        )
    arguments["env_args"] = arguments.get("env_args", {}) | parse_pairs(env_args)
    if untimed:
        arguments["timed"] = False
    _show(studies.compare(**arguments), arguments["out"])


def sweep(
    env: Annotated[str, typer.Argument(metavar="ID", help="An env id, or a study file.")],
    algo: Annotated[str | None, typer.Option(help="A name or module:Class. Default: sarsa.")] = None,
    grid: Annotated[
        list[str] | None,
        pairs_option("--grid", "Values as a,b,c; or, to sample, LOW..HIGH or log:LOW..HIGH."),
    ] = None,
    samples: Annotated[int | None, count_option("Draw this many candidates at random.")] = None,
    seeds: Seeds = None,
    steps: Steps = None,
    episodes: Episodes = None,
    settings: options.Settings = None,
    env_args: options.EnvArgs = None,
    preset: Annotated[bool, typer.Option("--preset", help="Start from the tuned settings.")] = False,
    select: Annotated[
        str | None, typer.Option(help="final, area, steps_to_threshold or seconds_to_threshold.")
    ] = None,
    fresh_seeds: Annotated[int | None, count_option("Seeds to score the winner again. Default: 10.")] = None,
    checkpoints: Checkpoints = None,
    measurements: Measurements = None,
    eval_episodes: EvalEpisodes = None,
    eval_limit: EvalLimit = None,
    score: Score = None,
    threshold: Threshold = None,
    stop_when_solved: Stop = None,
    n_jobs: Jobs = -1,
    backend: Backend = "auto",
    scheduler: Scheduler = None,
    out: Out = None,
    imports: options.Imports = None,
    quiet: options.Quiet = False,
) -> None:
    """Search a learner's settings, and score the winner on fresh seeds."""
    given = dict(locals())
    fixed = parse_pairs(settings) | {f"env.{name}": value for name, value in parse_pairs(env_args).items()}
    varied = parse_pairs(grid, _parse_axis)
    arguments: dict[str, Any] = {"algorithm": "sarsa", "env": env} | _arguments("sweep", [env], given)
    from sarsa_agent import studies
    from sarsa_agent.studies.candidates import dotted

    arguments |= ({"algorithm": algo} if algo else {}) | ({"tuned": True} if preset else {})
    for name, own, rival in (("grid", varied, fixed), ("fixed", fixed, varied)):
        arguments[name] = {k: v for k, v in dotted(arguments.get(name)).items() if k not in rival} | own
    _show(studies.sweep(**arguments), arguments["out"])


def _arguments(job: str, subjects: list[str], given: dict[str, Any]) -> dict[str, Any]:
    """The study file's arguments, if one is named, under the options that were typed."""
    typed = {name: given[name] for name in _PASSED_ON if given.get(name) is not None}
    options.import_modules(given["imports"])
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
    return stored | typed | {"out": given["out"] or Path("results", name), "progress": not given["quiet"]}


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
