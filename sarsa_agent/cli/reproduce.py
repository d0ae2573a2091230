"""`sarsa reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from sarsa_agent.cli import options
from sarsa_agent.reproduce import catalogue


def reproduce(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME...", help="As 7.2 or example-6.5, or all. None lists them."),
    ] = None,
    runs: Annotated[int | None, options.count_option("At most this many runs for each curve.")] = None,
    n_jobs: options.Jobs = -1,
    out: Annotated[Path, typer.Option(help="The folder for pictures and tables.")] = Path("results/book"),
    force: options.Force = False,
) -> None:
    """Redraw experiments of Sutton and Barto's book, with our numbers beside the published ones."""
    if not names:
        typer.echo("\n".join([*catalogue.experiment_names(), "\nName some of these, or all."]))
        return
    is_all = "all" in map(str.lower, names)
    chosen = catalogue.experiment_names() if is_all else [catalogue.full_name(name) for name in names]
    from sarsa_agent.studies.folder import write_csv

    for name in chosen:
        result = catalogue.reproduce(name, runs, n_jobs)
        typer.secho(result.title, bold=True)
        typer.echo(result.findings.rename_axis(None).to_string(float_format="{:.4g}".format, na_rep=""))
        picture = options.free_path(None, str(out / f"{name}.png"), force)
        table = options.free_path(None, str(picture.with_suffix(".csv")), force)
        write_csv(result.findings.reset_index(), table)
        options.save_figure(result.figure, picture)
        typer.echo()
    typer.echo("Most published numbers are read from the book's plots. Those not checked are from memory.")
