"""Fair comparisons and sweeps, with intervals, plots and results that resume."""

from sarsa_agent.studies.comparison import Learner, compare
from sarsa_agent.studies.files import load_results, run_study
from sarsa_agent.studies.results import Comparison, Results, Sweep
from sarsa_agent.studies.search import sweep

__all__ = ["Comparison", "Learner", "Results", "Sweep", "compare", "load_results", "run_study", "sweep"]
