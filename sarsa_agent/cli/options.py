"""Options that several subcommands share, and how their text becomes values."""

import ast
import contextlib
import importlib
import itertools
import sys
import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer


def parse_count(text: Any) -> int:
    """100000, 100_000, 100,000 or 1e5."""
    value = parse_value(str(text).replace(",", "_"))
    if isinstance(value, bool) or not isinstance(value, int | float) or not float(value).is_integer():
        raise typer.BadParameter(f"{text!r} is not a whole number, such as 50000 or 5e4.")
    return int(value)


def parse_value(text: str) -> Any:
    """A TOML or Python literal, or else the text itself."""
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    with contextlib.suppress(ValueError, SyntaxError, TypeError):
        return ast.literal_eval(text.strip())
    return text.strip()


def parse_pairs(pairs: list[str] | None, parse: Any = parse_value) -> dict[str, Any]:
    parsed = {}
    for pair in pairs or ():
        name, sign, text = pair.partition("=")
        if not sign or not name.strip():
            raise ValueError(f"Expected NAME=VALUE, such as gamma=0.9; got {pair!r}.")
        if name.strip() in parsed:
            raise ValueError(f"{name.strip()} is given twice. Give it once.")
        parsed[name.strip()] = parse(text)
    return parsed


def parse_player(text: str) -> Any:
    """A fixed player: "random", an action, probabilities, or the file of a saved model."""
    value = parse_value(text)
    if not isinstance(value, str) or value == "random":
        return value
    from sarsa_agent.storage.archive import load_model

    return load_model(value)


def save_figure(figure: Any, path: Path) -> None:
    from sarsa_envs.files import atomic_path

    with atomic_path(path) as scratch:
        figure.savefig(scratch, dpi=110)
    typer.echo(f"Saved {path}")


def import_modules(names: list[str] | None) -> None:
    """Import the user's modules, which may lie in the working folder."""
    if names:
        sys.path.append(str(Path.cwd()))
    for name in names or ():
        importlib.import_module(name.removesuffix(".py"))


def free_path(given: Path | None, default: str, force: bool) -> Path:
    """Where to write a file without losing another. A default name is numbered until it is free."""
    usual = Path(default)
    if given is None:
        numbered = (usual.with_stem(f"{usual.stem}-{number}") for number in itertools.count(2))
        return next(path for path in itertools.chain([usual], numbered) if force or not path.exists())
    path = given if given.suffix else Path(f"{given}{usual.suffix}")
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file.")
    if path.exists() and not force:
        raise ValueError(f"{path} exists. Choose another name, or add --force to replace it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def short_name(env_id: str) -> str:
    return env_id.rpartition(":")[2].rpartition("/")[2]


def count_option(text: str) -> Any:
    return typer.Option(help=text, parser=parse_count, metavar="N", show_default=False)


def pairs_option(flag: str, text: str) -> Any:
    return typer.Option(flag, help=f"{text} Repeatable.", metavar="NAME=VALUE")


Settings = Annotated[
    list[str] | None, pairs_option("--set", "A learner's setting, as gamma=0.9 or features.tilings=16.")
]
EnvArgs = Annotated[list[str] | None, pairs_option("--env-arg", "An argument of the env.")]
Imports = Annotated[
    list[str] | None,
    typer.Option("--import", metavar="MODULE", help="A module that registers envs or defines algorithms."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The seed.")]
Jobs = Annotated[int, typer.Option("--jobs", "--n-jobs", "-j", help="Workers; -1 is one for each core.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an existing file.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Show no progress bar.")]
Freeze = Annotated[
    list[str] | None, pairs_option("--freeze", "In a game, fix a player: random, an action or a saved model.")
]
