"""Merging an atom into others that can stand in for it.

The group penalty alone cannot tell a few atoms from many that span the same space: once the
signals share their load among them, all are large. Merging applies the penalty's test, ‖g‖ ≤ μ₂,
to what only this atom can do: the part that its stand-ins cannot take over, by changing either
their coefficients or their directions.
"""

import numpy as np
from scipy.sparse import csr_array

from trainlets.ksvd.sweep import TrainingSignals, row_energies, sweep, unit_atoms
from trainlets.pursuit.encode import sparse_encode

# The weakest true direction needs a few iterations to emerge, so the dictionary shrinks gradually.
MOST_MERGED = 1 / 3
# With missing entries the pull is only an estimate, and a close call is settled by trial: one near
# the penalty, or, since unfinished learning then passes for a pull, one small beside the signals.
NEAR_PENALTY = (0.8, 4.0)
SMALL_PULL = 0.03
TRIAL_SWEEPS = 2


def merge_atoms(
    signals: TrainingSignals,
    atoms: np.ndarray,
    codes: csr_array,
    residual: np.ndarray,
    n_nonzero_coefs: int,
    group_penalty: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Try to merge each atom, the weakest first.

    Returns
    -------
    atoms : ndarray of shape (n_kept, n_features)
    kept : boolean ndarray of shape (n_components,)
    """
    merger = _Merger(signals, atoms, codes, residual)
    kept = np.ones(len(atoms), bool)
    fewest = max(1, len(atoms) - max(1, int(MOST_MERGED * len(atoms))))
    for j in np.argsort(row_energies(merger.loads)):
        if kept.sum() <= fewest:
            break
        kept[j] = False
        # s-sparse codes are unique only if any 2s atoms are independent, so an atom that 2s − 1
        # others can build is no part of a true sparse model.
        kept[j] = not merger.merge(j, np.flatnonzero(kept), 2 * n_nonzero_coefs - 1, group_penalty)
    return unit_atoms(merger.atoms[kept]), kept


class _Merger:
    """A working copy of the fit: signals = loads.T @ atoms + residual, where observed."""

    def __init__(
        self, signals: TrainingSignals, atoms: np.ndarray, codes: csr_array, residual: np.ndarray
    ) -> None:
        self.atoms, self.residual = atoms.copy(), residual.copy()
        self.loads = codes.T.toarray(order="C")
        self.signals, self.observed = signals, signals.observed
        self.observed_share = signals.n_observed / residual.size
        self.small_pull = SMALL_PULL * float(np.linalg.norm(signals.values))
        if len(self.observed):
            # The share of a signal's observed entries that its other atoms leave free.
            seen = np.maximum(self.observed.sum(axis=1), 1)
            taken = np.diff(codes.indptr).astype(seen.dtype) - 1
            self.freedom = np.clip(1 - taken / seen, 1 / seen, 1)

    def merge(self, j: int, others: np.ndarray, most_stand_ins: int, penalty: float) -> bool:
        """Hand atom j's work to a few `others`, unless the part that they miss passes the test."""
        recipe = sparse_encode(self.atoms[[j]], self.atoms[others], most_stand_ins, n_jobs=1)
        stand_ins = others[recipe.indices]
        loads = self.loads[stand_ins] + np.outer(recipe.data, self.loads[j])
        own_part = self.atoms[j] - recipe.data @ self.atoms[stand_ins]
        length = np.linalg.norm(own_part)
        if not len(stand_ins):
            stand_ins, loads = others[:1], self.loads[others[:1]]
        if length < 100 * np.finfo(own_part.dtype).eps:
            self.loads[stand_ins] = loads
            return True

        direction, own_load = own_part / length, length * self.loads[j]
        # In an overcomplete dictionary any atom is near the span of a few others, but its users
        # have no room for them, so the loss is larger than it looks.
        crowding = 1.0
        if len(others) > max(len(direction), most_stand_ins):
            crowding = (len(others) / most_stand_ins) ** 0.5
        pull, tilts = self._pull(direction, crowding * own_load, loads)
        tilts /= crowding
        tilted = self.atoms[stand_ins] + np.outer(tilts, direction)
        shares = _regress(direction, tilted)
        missed = direction - shares @ tilted
        pull *= float(np.linalg.norm(missed))
        close = NEAR_PENALTY[0] * penalty < pull < max(NEAR_PENALTY[1] * penalty, self.small_pull)
        if len(self.observed) and len(others) <= most_stand_ins and close:
            loss = self._error(tilted) - self._error(self.atoms[[*stand_ins, j]])
            pull = np.sqrt(max(loss, 0) * self.observed_share)
        if pull > penalty:
            return False
        own_load -= tilts @ loads
        self.atoms[stand_ins], self.loads[stand_ins] = tilted, loads + np.outer(shares, own_load)
        lost = np.outer(own_load, missed)
        self.residual += lost * self.observed if len(self.observed) else lost
        return True

    def _error(self, atoms: np.ndarray) -> float:
        """The squared error of the signals' least-squares fit to all of `atoms`, once refined."""
        atoms = unit_atoms(atoms)
        for _ in range(TRIAL_SWEEPS):
            codes = self.signals.encode(atoms, len(atoms))
            residual = self.signals.residual(atoms, codes)
            sweep(self.signals, atoms, codes.tocsc(), residual, "aksvd")
        return float(row_energies(residual).sum(dtype=np.float64))

    def _pull(
        self, direction: np.ndarray, load: np.ndarray, other_loads: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """‖g‖ along `direction` once the stand-ins have tilted towards it, and their tilts."""
        reach = 1.0
        if len(self.observed):
            reach = np.sqrt(np.maximum(self.observed @ direction**2, 1e-6) * self.freedom)
        pulls, other_loads = self.residual @ direction / reach + load * reach, other_loads * reach
        tilts = _regress(pulls, other_loads)
        pull = np.linalg.norm(pulls - tilts @ other_loads) * np.sqrt(self.observed_share)
        return float(pull), tilts


def _regress(target: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The weights of the mixture of a few long `rows` that is nearest to `target`."""
    wide = rows.astype(np.float64, copy=False)
    return np.linalg.lstsq(wide @ wide.T, wide @ target, rcond=1e-12)[0].astype(rows.dtype)
