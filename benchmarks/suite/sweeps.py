"""`sweep`, through the public call and with its bookkeeping."""

import time
from collections.abc import Iterator

from benchmarks.suite.timing import PEAK_MB, Row, cost, in_new_process, rate
from benchmarks.suite.yardsticks import CAR, SETTINGS, c_rate, jax_rate
from sarsa_agent import SARSA
from sarsa_agent.studies import sweep


def sweep_rate(seeds: int, steps: int, n_jobs: int = 1, clock=time.process_time) -> float:
    return rate(
        lambda: sweep(SARSA, CAR, fixed=SETTINGS, seeds=seeds, steps=steps, n_jobs=n_jobs).runs,
        seeds * steps,
        clock=clock,
    )


def measure() -> Iterator[Row]:
    best, runs = jax_rate()
    short, long = sweep_rate(100, 100_000), sweep_rate(100, 1_000_000)
    yield Row("100 runs of 100,000 steps", short, f"sarsa_jax.py at {runs} runs", best, 2)
    yield Row("100 runs of 1 M steps", long, f"sarsa_jax.py at {runs} runs", best, 2)
    yield Row("100 runs of 1 M steps", long, "sarsa.c", c_rate(), 1.3)
    one, two = (sweep_rate(100, 1_000_000, n_jobs, time.perf_counter) for n_jobs in (1, 2))
    yield Row("the same on two cores, by wall time", two, "one core", one, 1.8)
    online = rate(
        lambda: sweep(SARSA, CAR, fixed=SETTINGS, seeds=5000, steps=1000, score="reward_rate").runs, 5_000_000
    )
    yield Row("5,000 runs of 1,000 steps", online, "sarsa.c", c_rate())
    job = f"sweep('sarsa', '{CAR}', seeds={{}}, steps=1000, eval_episodes=1).runs"
    code = f"from sarsa_agent.studies import sweep; {job}; print({PEAK_MB})"
    _, few, many = (in_new_process(code.format(seeds))[0] for seeds in (16, 1000, 10_000))
    yield cost("peak memory, 10,000 runs", many, "1,000 runs", few, 0.95, "MB")
