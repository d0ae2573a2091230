"""The `sarsa` command. Each subcommand imports what is heavy only when it runs."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import typer

from sarsa_agent.cli.diagnose import diagnose
from sarsa_agent.cli.evaluate import evaluate
from sarsa_agent.cli.listing import list_all
from sarsa_agent.cli.reproduce import reproduce
from sarsa_agent.cli.studies import compare, sweep
from sarsa_agent.cli.train import train
from sarsa_agent.faults import DivergenceError

app = typer.Typer(
    help="Train, evaluate and compare SARSA and its relatives on any Gymnasium env.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("list")(list_all)
for command in (train, evaluate, compare, sweep, diagnose, reproduce):
    app.command()(command)

_USERS_FAULTS = (ValueError, OSError, ImportError, DivergenceError, gym.error.Error)


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # many Windows consoles have no Greek letters
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            app(_spread(sys.argv[1:] if arguments is None else arguments, "--algos"), prog_name="sarsa")
        except _USERS_FAULTS as error:
            if os.environ.get("SARSA_TRACEBACK"):
                raise
            typer.echo(f"Error: {' '.join(str(error).split())}", err=True)
            raise SystemExit(1) from None


def _spread(arguments: Sequence[str], option: str) -> list[str]:
    """`--algos a b` as `--algos a --algos b`, since an option otherwise takes one value."""
    spread: list[str] = []
    for argument in arguments:
        is_further = spread[-2:-1] == [option] and not argument.startswith("-")
        spread += [option, argument] if is_further else [argument]
    return spread


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    typer.echo(f"Note: {message}", err=True)
