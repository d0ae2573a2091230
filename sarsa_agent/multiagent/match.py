"""Playing any PettingZoo env from Python, with learning or without."""

from typing import Any

import numpy as np
import pandas as pd

from sarsa_agent import faults
from sarsa_agent.engine.agent import CONTINUED, STARTED, TERMINATED, TRUNCATED
from sarsa_agent.engine.batch import new_streams
from sarsa_agent.engine.rates import Rates
from sarsa_agent.multiagent.history import GAMES, STEPS, Tally
from sarsa_envs.games.players import Chooser, fixed_player
from sarsa_envs.games.turns import Turn, Turns
from sarsa_envs.schedules import Timeline

MAX_STEPS = 100_000  # in an evaluated game that never truncates itself


class Match:
    """Each learner has a stepper, with a stream for each of its players."""

    def __init__(self, turns: Turns, learners: dict, frozen: dict, seed: int | None) -> None:
        self.turns, self._seed = turns, seed
        self.models = list({id(model): model for model in learners.values()}.values())
        teams = [[player for player, own in learners.items() if own is model] for model in self.models]
        self._memories = [
            model.current_trainer().new_memory(new_streams([model.seed] * len(team)), None)
            for model, team in zip(self.models, teams, strict=True)
        ]
        self.places = {p: (k, stream) for k, team in enumerate(teams) for stream, p in enumerate(team)}
        self.fixed = {p: fixed_player(policy, p, *turns.spaces(p)) for p, policy in frozen.items()}
        self.chance = np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0])
        self.pending: dict[Any, Any] = {}  # the actions that are chosen, and not yet taken
        self.returns = dict.fromkeys(turns.players, 0.0)  # in the game under way
        self.in_play: set[Any] = set()  # the learners' players whose last move awaits its outcome
        self._seats: dict[Any, Any] = {}

    def follow(self, timeline: Timeline) -> None:
        """Take up the learners' settings as they are now, and choose first actions if no game is on."""
        self.steppers = [
            model.current_trainer().stepper(memory, Rates(model.learning_rate, model.epsilon, timeline))
            for model, memory in zip(self.models, self._memories, strict=True)
        ]
        self._scheduled = [stepper for stepper in self.steppers if not stepper.rates.is_constant]
        for player, (k, stream) in self.places.items():
            actions = self.turns.spaces(player)[1]
            anything = np.ones(actions.n, np.uint8) if self.models[k].action_masks else None
            self._seats[player] = self.steppers[k].react, stream, int(actions.start), anything
        if not self.pending:
            with faults.explained(lambda: int(timeline.timesteps)):
                self._begin(self._seed)

    def advance(self, first: int, steps: int, games: int, tally: Tally, joint_shape: tuple[int, ...]) -> int:
        """Take `steps` steps from step `first` of the timeline, or end `games` games. Returns the steps."""
        step_game, respond, ended = self.turns.step, self._respond, 0
        with faults.explained(lambda: int(self.steppers[0].rates.timeline.timesteps) + first + step):
            for step in range(steps):
                for stepper in self._scheduled:
                    stepper.set_rates(first + step)
                if joint_shape:
                    tally.joint_actions[np.ravel_multi_index(tuple(self.pending.values()), joint_shape)] += 1
                respond(step_game(self.pending))
                if not self.pending:
                    tally.returns[:] += list(self.returns.values())
                    ended += 1
                    self._begin(None)
                    if ended == games:
                        break
        tally.counts[STEPS] += step + 1
        tally.counts[GAMES] += ended
        return step + 1

    def _begin(self, seed: int | None) -> None:
        self.returns = dict.fromkeys(self.returns, 0.0)
        self.in_play.clear()
        self._respond(self.turns.reset(seed))
        if not self.pending:
            raise ValueError("The game was over before anyone moved. Check its reset.")

    def _respond(self, turns: list[Turn]) -> None:
        self.pending = pending = {}
        returns, seats, in_play = self.returns, self._seats, self.in_play
        for player, observation, mask, reward, terminated, truncated in turns:
            returns[player] += reward
            if player not in seats:
                if not (terminated or truncated):
                    pending[player] = self.fixed[player](observation, mask, self.chance)
                continue
            react, stream, first_action, anything = seats[player]
            if mask is None:
                mask = anything
            elif anything is None:
                raise ValueError(f"The game gave {player} an action mask. Pass action_masks=True.")
            if terminated or truncated:
                if player in in_play:
                    in_play.remove(player)
                    react(stream, observation, reward, TERMINATED if terminated else TRUNCATED, mask)
            elif player in in_play:
                pending[player] = first_action + react(stream, observation, reward, CONTINUED, mask)
            else:
                in_play.add(player)
                pending[player] = first_action + react(stream, observation, 0.0, STARTED, mask)


def play(turns: Turns, choosers: dict[Any, Chooser], n_games: int, seed: int, watch: Any) -> pd.DataFrame:
    """Returns with a row for each game and a column for each player. `watch` is called at each position."""
    chance, rows = np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0]), []
    for game in range(n_games):
        due, totals = turns.reset(None if game else seed), dict.fromkeys(turns.players, 0.0)
        for _ in range(MAX_STEPS):
            watch()
            actions = {}
            for player, observation, mask, reward, terminated, truncated in due:
                totals[player] += float(reward)
                if not (terminated or truncated):
                    actions[player] = choosers[player](observation, mask, chance)
            if not actions:
                break
            due = turns.step(actions)
        rows.append(totals)
    return pd.DataFrame(rows)
