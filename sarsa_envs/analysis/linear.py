"""Sums of the series x = b + M b + M² b + ..., for a sparse M that loses probability.

Factorising I − M is exact and quick where small sets of states cut the graph apart, as on chains
and grids, but fills in on random graphs. Krylov methods are quick on those and stall on long chains.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

TOLERANCE = 1e-13  # of each equation's residual, relative to that equation's terms
MAX_DURATION = 1e13  # expected steps, past which rounding error swamps the chance of ending


class Series:
    def __init__(self, matrix: sparse.csr_array) -> None:
        self._system = sparse.eye_array(matrix.shape[0], format="csr") - matrix
        self._factors = _factorise(self._system) if _is_narrow(self._system) else None
        self._preconditioner: Any = None

    def sum(self, first: np.ndarray, transposed: bool = False) -> np.ndarray:
        """Solve (I − M) x = first, or the same with Mᵀ, for a vector or for each column."""
        if first.ndim == 2:
            return np.column_stack([self.sum(column, transposed) for column in first.T])
        system, side = (self._system.T, "T") if transposed else (self._system, "N")
        total, residual, terms = np.zeros(len(first)), first, abs(system)
        if not first.any():
            return total
        least = max(abs(first[first != 0]).min(), 1e-30 * abs(first).max())  # the scale of a sum that is zero
        for _ in range(12):
            if self._factors:
                total += self._factors.solve(residual, side)
            else:
                total += self._iterate(system, residual, side)
            residual = first - system @ total
            # The rounding error of large values would otherwise drown what is left to do for small ones.
            residual[abs(residual) <= TOLERANCE * (abs(first) + terms @ abs(total) + least)] = 0.0
            if not residual.any():
                return total
        raise _too_long()

    def _iterate(self, system: Any, residual: np.ndarray, side: str) -> np.ndarray:
        scale = np.linalg.norm(residual)  # SciPy's tests for a breakdown are absolute
        goal = residual / scale
        if self._preconditioner is None:
            guess = np.cos(np.arange(len(goal))) / len(goal)  # BiCGSTAB breaks down on a sparse residual
            with np.errstate(all="ignore"):
                found = linalg.bicgstab(system, goal, guess, rtol=1e-8, maxiter=300)[0]
                if np.linalg.norm(goal - system @ found) < 1e-3:
                    return scale * found
            # The graph is both wide and slow to cross. Incomplete factors have a bounded fill.
            self._preconditioner = linalg.spilu(self._system.tocsc(), 1e-8, 20, diag_pivot_thresh=0)
        helper = linalg.LinearOperator(system.shape, lambda x: self._preconditioner.solve(x, side))
        return scale * linalg.gmres(system, goal, rtol=1e-8, restart=50, maxiter=4, M=helper)[0]


def _is_narrow(system: sparse.csr_array) -> bool:
    """Whether the states can be ordered in a band no wider than a plane's."""
    n = system.shape[0]
    if n <= 500:
        return True
    places = np.argsort(csgraph.reverse_cuthill_mckee(system))
    rows, columns = system.nonzero()
    return bool(abs(places[rows] - places[columns]).max(initial=0) <= max(500, 4 * n**0.5))


def _factorise(system: sparse.csr_array) -> Any:
    try:  # I − M is diagonally dominant, so it needs no pivoting
        factors = linalg.splu(
            system.tocsc(),
            "MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            relax=2,
            panel_size=2,
            options={"SymmetricMode": True},
        )
    except RuntimeError:
        raise _too_long() from None
    durations = factors.solve(np.ones(system.shape[0]))
    if not ((durations > 0.5) & (durations < MAX_DURATION)).all():
        raise _too_long()
    return factors


def _too_long() -> ValueError:
    return ValueError(
        "Under this policy some states take so long to leave that the equations cannot be solved "
        "accurately. Use a smaller gamma, or a policy that moves on sooner."
    )
