"""Users' parts beside like stock ones, the optimizers, and a subclass, all through `sweep`."""

import re
import runpy
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.suite.learners import PUDDLES
from benchmarks.suite.timing import Row, rate
from benchmarks.suite.yardsticks import CAR
from sarsa_agent import SARSA, TD, TDC
from sarsa_agent.parts import add, part, td_error
from sarsa_agent.studies import sweep
from sarsa_envs.features import Polynomial

PAGE = Path(__file__).parents[2] / "docs" / "your-own-rule.md"
RUNS, STEPS = 16, 1_000_000


@part
class OneStep(NamedTuple):
    """The stock rule, as a user would write it."""

    def begin(self, stream):
        pass

    def update(self, stream, q, w, t):
        delta = td_error(q, w, t)
        add(w, stream.alpha * delta, q.gradient(w, t.x, t.action))
        return delta


class Subclass(SARSA):
    pass


def sweep_rate(learner: Any, env: str = CAR, **fixed: Any) -> float:
    return rate(lambda: sweep(learner, env, None, fixed, RUNS, STEPS, score="reward_rate").runs, RUNS * STEPS)


def measure() -> Iterator[Row]:
    plain = sweep_rate(SARSA)
    yield Row("a subclass of SARSA", sweep_rate(Subclass), "SARSA", plain, 0.95)
    yield Row("one-step SARSA as a user's rule", sweep_rate(SARSA, rule=OneStep()), "SARSA", plain, 0.8)
    stock = {name: sweep_rate(SARSA, optimizer=name) for name in ("adagrad", "rmsprop", "adam")}
    yield from (Row(f"SARSA with {name}", each, "sgd", plain) for name, each in stock.items())

    blocks = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S)
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "examples.py")
        module.write_text("\n".join(code for code in blocks if "@part" in code), encoding="utf-8")
        own = runpy.run_path(str(module))
        momentum = sweep_rate(SARSA, optimizer=own["Momentum"]())
        yield Row("the manual's Momentum", momentum, "rmsprop", stock["rmsprop"], 0.8)
        frozen = sweep_rate(TD, rule=own["FrozenTarget"]())
        yield Row("its FrozenTarget, in TD", frozen, "TDC, with second weights too", sweep_rate(TDC), 0.8)
        yield Row("the same in SARSA", sweep_rate(SARSA, rule=own["FrozenTarget"]()), "SARSA", plain)
        hats, powers = (sweep_rate(SARSA, PUDDLES, features=phi) for phi in (own["Hats"](), Polynomial(1)))
        yield Row("its Hats, with four values", hats, "four polynomial features", powers, 0.8)
