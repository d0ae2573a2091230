"""The public classes: each is a signature, a docstring and one composition of parts."""

from sarsa_agent.learners.control import SARSA, DifferentialSARSA, ExpectedSARSA, QLearning
from sarsa_agent.learners.prediction import GTD2, LSTD, TD, TDC, TDRC, EmphaticTD, MonteCarlo
