"""`sarsa list`."""

import typer

from sarsa_agent import LEARNERS
from sarsa_agent.presets import preset_ids
from sarsa_envs.games.ids import GAMES
from sarsa_envs.registration import TASKS


def list_all() -> None:
    """List the suite's envs, games, learners and presets."""
    presets = preset_ids()
    rows = [(task.family, task.id, task.summary) for task in TASKS]
    rows += [("games", game.id, game.summary) for game in GAMES]
    width = max(len(name) for _, name, _ in rows) + 2
    for family in dict.fromkeys(family for family, _, _ in rows):
        typer.secho(family.capitalize(), bold=True)
        for name, summary in (row[1:] for row in rows if row[0] == family):
            typer.echo(f"  {name + ' *' * (name in presets):{width}}  {summary}")
    others = [name for name in presets if name not in {task.id for task in TASKS}]
    typer.echo(f"\n* has a preset, as do {', '.join(others)}. Any Gymnasium id works too.")
    typer.echo(f"Learners: {', '.join(LEARNERS)}. For compare and sweep, also DQN, PPO and A2C.")
