"""`sarsa diagnose`."""

from typing import Annotated

import typer

from sarsa_agent.cli import options
from sarsa_agent.cli.options import parse_pairs, parse_value

_FEATURES = 'As OneHot, or {kind = "Fourier", order = 5}. Default: the published ones.'


def diagnose(
    env: Annotated[str, typer.Argument(metavar="ID", help="A finite task.")],
    features: Annotated[str | None, typer.Option(help=_FEATURES)] = None,
    target_policy: Annotated[str | None, typer.Option(metavar="P,P", help="Action probabilities.")] = None,
    behaviour_policy: Annotated[str | None, typer.Option(metavar="P,P", help="Action probabilities.")] = None,
    on_policy: Annotated[bool, typer.Option("--on-policy", help="Behave as the target policy does.")] = False,
    gamma: Annotated[float | None, typer.Option(help="Default: the published discount.")] = None,
    action_values: Annotated[bool, typer.Option("--action-values", help="Learn Q, as SARSA does.")] = False,
    env_args: options.EnvArgs = None,
    imports: options.Imports = None,
) -> None:
    """Will linear TD converge here, to what, and at which step sizes?"""
    options.import_modules(imports)
    from sarsa_agent.env_ids import find_env, make_env
    from sarsa_envs import analysis

    given = {"features": features, "target_policy": target_policy, "behaviour_policy": behaviour_policy}
    settings = {name: parse_value(text) for name, text in given.items() if text is not None}
    task = make_env(find_env(env), parse_pairs(env_args))
    found = analysis.diagnose(task, on_policy=on_policy, gamma=gamma, action_values=action_values, **settings)
    typer.echo(found)
