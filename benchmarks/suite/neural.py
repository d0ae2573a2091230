"""The default network beside DQN with RL Zoo's settings, each until it first solves the task.

It takes ten minutes, most of it DQN's.
"""

from collections.abc import Iterator

from benchmarks.suite.timing import Row, cost
from sarsa_agent.studies import Learner, compare

ENTRANTS = ((Learner("sarsa", {"policy": "MlpPolicy"}), 10), (Learner("dqn"), 3))  # each with its seeds


def measure() -> Iterator[Row]:
    for id, steps in (("CartPole-v1", 50_000), ("Acrobot-v1", 100_000)):
        ours, theirs = (
            compare(
                id, learner, seeds, steps, checkpoints=1, measurements=steps // 2500, stop_when_solved=True
            ).summary.iloc[0]
            for learner, seeds in ENTRANTS
        )
        path = f"median time to solve {id} ({ours.solved} of {ours.seeds} seeds do)"
        yield cost(
            path,
            ours.seconds_to_threshold,
            f"DQN ({theirs.solved} of {theirs.seeds})",
            theirs.seconds_to_threshold,
            2,
        )
