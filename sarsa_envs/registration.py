"""The one table of ids."""

import functools
from typing import Any, NamedTuple

import gymnasium as gym

NAMESPACE = "SarsaEnvs"


class Task(NamedTuple):
    name: str
    entry_point: str  # below sarsa_envs.tasks
    time_limit: int
    family: str
    summary: str

    @property
    def id(self) -> str:
        return f"{NAMESPACE}/{self.name}"


PREDICTION, CONTROL, CONTINUOUS, OWN = "prediction", "finite control", "continuous control", "your own"

# fmt: off
TASKS = (
    Task("RandomWalk-v0", "random_walk:RandomWalk", 10_000,
         PREDICTION, "Five states in a row, with a reward at the right end"),
    Task("RandomWalk19-v0", "random_walk:RandomWalk19", 10_000,
         PREDICTION, "The longer walk, for n-step methods and traces"),
    Task("RandomWalk1000-v0", "random_walk:RandomWalk1000", 10_000,
         PREDICTION, "Long jumps over 1,000 states in ten groups"),
    Task("BoyanChain-v0", "boyan_chain:BoyanChain", 100,
         PREDICTION, "A chain whose four features fit its values exactly"),
    Task("Baird-v0", "off_policy:Baird", 1_000,
         PREDICTION, "The counterexample on which off-policy TD diverges"),
    Task("ThetaTwoTheta-v0", "off_policy:ThetaTwoTheta", 10_000,
         PREDICTION, "Two states and one weight: the smallest divergence"),
    Task("Collision-v0", "off_policy:Collision", 100,
         PREDICTION, "Off-policy prediction with random binary features"),
    Task("RandomMDP-v0", "random_mdp:RandomMDP", 1_000,
         PREDICTION, "A seeded random task of any size"),
    Task("CliffWalking-v0", "gridworlds:CliffWalking", 2_000,
         CONTROL, "The safe path or the short one"),
    Task("WindyGridWorld-v0", "gridworlds:WindyGridWorld", 5_000,
         CONTROL, "A grid with a crosswind"),
    Task("DynaMaze-v0", "gridworlds:DynaMaze", 10_000,
         CONTROL, "A small maze with one reward"),
    Task("FourRooms-v0", "gridworlds:FourRooms", 10_000,
         CONTROL, "Four rooms, narrow doors and slippery moves"),
    Task("MaximizationBias-v0", "control_traps:MaximizationBias", 100,
         CONTROL, "Noisy rewards that fool a maximum"),
    Task("AccessControl-v0", "access_control:AccessControl", 10_000,
         CONTROL, "A queue, scored by its reward per step"),
    Task("RiverSwim-v0", "control_traps:RiverSwim", 5_000,
         CONTROL, "A large reward that only exploration finds"),
    Task("Chattering-v0", "control_traps:Chattering", 100,
         CONTROL, "A shared weight keeps SARSA from settling"),
    Task("ContinuousGridWorld-v0", "continuous_grid:ContinuousGridWorld", 2_000,
         CONTINUOUS, "The unit square, open or with your own map"),
    Task("ContinuousFourRooms-v0", "continuous_grid:ContinuousFourRooms", 5_000,
         CONTINUOUS, "Four rooms with continuous coordinates"),
    Task("ContinuousMaze-v0", "continuous_grid:ContinuousMaze", 5_000,
         CONTINUOUS, "A maze with continuous coordinates"),
    Task("PuddleWorld-v0", "puddle_world:PuddleWorld", 2_000,
         CONTINUOUS, "Noisy moves around two costly puddles"),
    Task("MountainCar-v0", "mountain_car:MountainCar", 10_000,
         CONTINUOUS, "The book's car, without the 200-step limit"),
    Task("GridWorld-v0", "gridworlds:GridWorld", 10_000,
         OWN, "A grid from your text map"),
    Task("FiniteMDP-v0", "finite_mdp:FiniteMDP", 1_000,
         OWN, "A finite task from your arrays or P table"),
)
# fmt: on


def register_task(id: str, entry_point: Any, time_limit: int, **options: Any) -> None:
    """Register a `TaskEnv` subclass, or its `"module:Class"`, for `gym.make` and `gym.make_vec`.

    `options` go to `gym.register`.
    """
    vector_entry_point: Any = functools.partial(_make_vector_env, entry_point)
    if isinstance(entry_point, str):
        vector_entry_point = f"sarsa_envs.vector:{entry_point.replace(':', '.')}"
    gym.register(
        id, entry_point, max_episode_steps=time_limit, vector_entry_point=vector_entry_point, **options
    )


def _make_vector_env(task_class: Any, **arguments: Any) -> gym.vector.VectorEnv[Any, Any, Any]:
    from sarsa_envs.vector import TaskVectorEnv

    return TaskVectorEnv(task_class, **arguments)


def register_all() -> None:
    for task in TASKS:
        # A task refuses a step before reset by itself, and the tests run Gymnasium's checker on each.
        entry_point = f"sarsa_envs.tasks.{task.entry_point}"
        register_task(task.id, entry_point, task.time_limit, order_enforce=False, disable_env_checker=True)
