"""The compiled engine for the suite's games. It borrows a match's state, plays on, and hands it back."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from sarsa_agent import faults
from sarsa_agent.engine.agent import CONTINUED, STARTED, TERMINATED, TRUNCATED
from sarsa_agent.multiagent.history import GAMES, STEPS, Tally
from sarsa_agent.multiagent.match import Match
from sarsa_envs.games.game import Game
from sarsa_envs.games.players import MixedPlayer, pick
from sarsa_envs.portable import Kernel, NotPortable
from sarsa_envs.portable.compiler import type_key
from sarsa_envs.portable.origins import check_unpatched
from sarsa_envs.registry import is_stock

MAX_LEARNERS = 8  # each is an argument of the loop, and lengthens its compilation


class Table(NamedTuple):
    """Arrays have a row for each seat."""

    places: np.ndarray  # the seat's learner and stream, or -1 for a fixed player
    odds: np.ndarray  # a fixed player's running totals, for each state or for all
    n_actions: np.ndarray
    max_cycles: int
    cycles: np.ndarray
    position: np.ndarray
    is_playing: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    returns: np.ndarray


def _advance(
    rules: Any,
    agents: Any,
    table: Table,
    rng: Any,
    chance: Any,
    rates: np.ndarray,
    steps: int,
    games: int,
    tally: Tally,
) -> tuple[int, int]:
    """Returns the steps taken, and a fault or 0.

    `rates[learner, step]` holds alpha and epsilon. Those of its last step go on.
    """
    seats = len(table.actions)
    for step in range(steps):
        joint, now = 0, min(step, rates.shape[1] - 1)
        for seat in range(seats):
            joint, table.rewards[seat] = joint * table.n_actions[seat] + table.actions[seat], 0.0
        if len(tally.joint_actions):
            tally.joint_actions[joint] += 1
        is_over = rules.step(table.position, table.actions, table.rewards, rng)
        table.cycles[0] += 1
        event = TERMINATED if is_over else TRUNCATED if table.cycles[0] >= table.max_cycles else CONTINUED
        while True:  # twice at a game's end
            for seat in range(seats):
                if event != STARTED and not table.is_playing[seat]:
                    continue
                own_event = TERMINATED if rules.has_left(table.position, seat) else event
                table.is_playing[seat] = own_event <= CONTINUED
                observation, learner = rules.observe(table.position, seat), table.places[seat, 0]
                table.returns[seat] += 0.0 if event == STARTED else table.rewards[seat]
                if learner >= 0:
                    agent, i = agents[learner], table.places[seat, 1]
                    agent.streams[i].alpha = rates[learner, now, 0]
                    agent.streams[i].epsilon = rates[learner, now, 1]
                    perceived = agent.perceive(i, observation, own_event)
                    table.actions[seat] = agent.respond(i, table.rewards[seat], perceived)
                    if table.actions[seat] < 0:
                        return step + 1, table.actions[seat]
                elif own_event <= CONTINUED:
                    row = int(observation[0]) if table.odds.shape[1] > 1 else 0
                    table.actions[seat] = pick(table.odds[seat, row], chance.random())
            if event <= CONTINUED:
                break
            for seat in range(seats):
                tally.returns[seat] += table.returns[seat]
                table.returns[seat] = 0.0
            tally.counts[GAMES] += 1
            rules.start(table.position, rng)
            table.cycles[0], event, games = 0, STARTED, games - 1
        if not games:
            return step + 1, 0
    return steps, 0


class CompiledMatch:
    """It raises `NotPortable`, with the reason, for a match that it cannot play."""

    def __init__(self, match: Match) -> None:
        self._match, game = match, match.turns.env
        if not (is_stock(type(game)) and isinstance(game, Game)) or game.render_mode == "human":
            raise NotPortable("the env is not one of the suite's games, bare and in its parallel form")
        check_unpatched(game)
        check_unpatched(game.rules)
        if not is_stock(type(game.rules)):
            raise NotPortable("the game's rules have been replaced")
        if not all(stepper.is_portable for stepper in match.steppers):
            raise NotPortable("a learner uses a network, Python code or masks")
        agents = tuple(stepper.agent for stepper in match.steppers)
        if len(agents) > MAX_LEARNERS or len({type_key(agent) for agent in agents}) > 1:
            raise NotPortable(f"the learners differ in kind, or are more than {MAX_LEARNERS}")
        if not all(isinstance(player, MixedPlayer) for player in match.fixed.values()):
            raise NotPortable("a frozen player is a model or a function")
        players = game.possible_agents
        n_actions = np.array([match.turns.spaces(player)[1].n for player in players])
        n_rows = max((len(fixed.totals) for fixed in match.fixed.values()), default=1)  # type: ignore[attr-defined]
        odds = np.zeros((len(players), n_rows, n_actions.max()))
        for player, fixed in match.fixed.items():
            totals = fixed.totals  # type: ignore[attr-defined]
            padding = (0, 0), (0, n_actions.max() - totals.shape[1])
            odds[players.index(player)] = np.pad(totals, padding, "edge")
        self._table = Table(
            np.array([match.places.get(player, (-1, -1)) for player in players]),
            odds,
            n_actions,
            game.max_cycles,
            np.zeros(1, np.int64),
            np.zeros(game.state_space.shape, float if game.state_space.dtype.kind == "f" else np.int64),
            np.zeros(len(players), bool),
            np.zeros(len(players), np.int64),
            np.zeros(len(players)),
            np.zeros(len(players)),
        )
        self._kernel = Kernel(_advance, game.rules, agents, self._table)

    def advance(self, first: int, steps: int, games: int, tally: Tally, joint_shape: tuple[int, ...]) -> int:
        """As `Match.advance`."""
        match, table, game = self._match, self._table, self._match.turns.env
        table.position[:], table.cycles[0] = game.position, game.cycles
        table.is_playing[:] = [player in match.pending for player in game.possible_agents]
        table.actions[table.is_playing] = list(match.pending.values())
        table.returns[:] = list(match.returns.values())
        span = 1 if all(stepper.rates.is_constant for stepper in match.steppers) else steps
        rates = np.stack([stepper.rates.block(first, span) for stepper in match.steppers])
        taken, fault = self._kernel.call(game.np_random, match.chance, rates, steps, games, tally)
        tally.counts[STEPS] += taken
        game.position, game.cycles = table.position.tolist(), int(table.cycles[0])
        game.seat(list(itertools.compress(game.possible_agents, table.is_playing)))
        match.pending = dict(zip(game.agents, table.actions[table.is_playing].tolist(), strict=True))
        match.in_play = match.pending.keys() & match.places.keys()
        match.returns = dict(zip(game.possible_agents, table.returns.tolist(), strict=True))
        if fault:
            raise faults.error(fault, int(match.steppers[0].rates.timeline.timesteps) + first + taken)
        return taken
