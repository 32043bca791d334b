"""The state of an OSDL run, and what its parts may do with it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import scipy.sparse

from trainlets.dictionary.resident import ResidentBasis, ResidentSparse
from trainlets.kernels.checks import checked_atoms
from trainlets.kernels.device import Device
from trainlets.kernels.layouts import Array, Rows
from trainlets.learning.atom_memory import Memory, checked_memory, forget_atoms, new_memory
from trainlets.learning.training_data import Examples, Signals
from trainlets.pursuit.coder import Coder
from trainlets.pursuit.lasso import is_positive
from trainlets.pursuit.methods import Pursuit
from trainlets.runtime.validation import as_csr


class Batch(NamedTuple):
    """Coded signals, on the device. `codes` is dense, and for atoms of unit norm."""

    signals: Array
    masks: Array | None
    codes: Array
    residuals: Array
    # Of the signals.
    norms: Array


@dataclass
class Training:
    basis: ResidentBasis
    n_atoms: int
    atom_nonzeros: int
    n_nonzero_coefs: int
    pursuit: Pursuit
    use_gram: bool
    seed: int
    examples: Examples
    # A dense row per atom: the step rule's momentum. By default, zeros.
    memory: Memory = None
    # Whether a byte an entry will do for that. Never beside a user's part, which may read it.
    coarse: bool = False
    # The matrix A, a row per atom, at whatever norms the step rule leaves them.
    atoms: Rows = field(init=False)
    # Signals that used each atom since the sweep began.
    uses: np.ndarray = field(init=False)
    # Whatever else parts must remember. Checkpoints keep it.
    notes: dict[str, Array] = field(default_factory=dict)
    steps_done: int = 0
    # The share of the run that is over, by steps or by time; None under `partial_fit`.
    progress: float | None = None
    _dictionary: ResidentSparse | None = None

    def __post_init__(self) -> None:
        if self.memory is None:
            self.memory = new_memory(self.basis, self.shape, self.coarse)
        self.set_memory(self.memory)
        self.uses = np.zeros(self.n_atoms, np.int64)

    def set_memory(self, memory: Memory) -> None:
        self.memory = checked_memory(self.basis, memory, self.shape, self.coarse)

    @property
    def shape(self) -> tuple[int, int]:
        """Of A, and of its memory."""
        return self.n_atoms, self.basis.wavelets.n_wavelets

    @property
    def device(self) -> Device:
        return self.basis.device

    @property
    def dictionary(self) -> ResidentSparse:
        """The copy of the atoms that is normalised for coding."""
        if self._dictionary is None:
            self._dictionary = ResidentSparse(self.basis, self.atoms)
        return self._dictionary

    def hold_gram(self) -> None:
        """Build `dictionary` anew with its Gram matrix, so that a resumed run rounds the same."""
        self._dictionary = None
        self._dictionary = ResidentSparse.with_gram(self.basis, self.atoms)

    def set_atoms(self, atoms: Rows | scipy.sparse.csr_array, *, check: bool = True) -> None:
        """Checking the atoms reads them on the host, so the library's own steps skip it."""
        if scipy.sparse.issparse(atoms):
            if atoms.shape != self.shape:  # type: ignore[union-attr]
                raise ValueError(f"the matrix of atoms must have shape {self.shape}")
            atoms = Rows.from_scipy(as_csr(atoms, "the matrix of atoms"), self.basis.dtype)
        if check:
            atoms = checked_atoms(self.device, atoms, self.shape, self.basis.dtype)
        self.atoms, self._dictionary = atoms, None

    def generator(self, purpose: str) -> np.random.Generator:
        """Randomness from the seed and the step alone, so that a resumed run draws the same."""
        return np.random.default_rng([self.seed, self.steps_done, *purpose.encode()])

    def upload(self, signals: Signals) -> Signals:
        masks = None if signals.masks is None else self.device.upload(signals.masks)
        return Signals(self.device.upload(signals.rows), masks, signals.means)

    def code(
        self, signals: Signals, pursuit: Pursuit | None = None, count: int | None = None
    ) -> Batch:
        count, method = count or self.n_nonzero_coefs, pursuit or self.pursuit
        coder = Coder(self.dictionary, count, method=method, use_gram=self.use_gram)
        codes, rebuilt, norms = coder.approximate(signals.rows, signals.masks)
        residuals = signals.rows - rebuilt
        if signals.masks is not None:
            residuals *= signals.masks
        return Batch(signals.rows, signals.masks, codes, residuals, norms)

    def similarities(self, chosen: np.ndarray) -> np.ndarray:
        """|Inner products| of the chosen atoms with all, and zero for an atom with itself.

        They keep their signs if codes are positive, since an atom's opposite is then no copy.
        """
        if self.use_gram:
            rows = self.dictionary.gram[self.device.upload(chosen)]
        else:
            rows = self.dictionary.gram_rows(chosen)
        rows = self.device.download(rows)
        rows = rows if is_positive(self.pursuit) else abs(rows)
        rows[np.arange(len(chosen)), chosen] = 0
        return rows

    def replace(self, chosen: np.ndarray, coefficients: scipy.sparse.csr_array) -> None:
        """Give the chosen atoms new rows of A, and no momentum."""
        coefficients, shape = as_csr(coefficients, "new atoms"), (len(chosen), self.shape[1])
        if coefficients.shape != shape:
            raise ValueError(f"the new atoms have shape {coefficients.shape}, and not {shape}")
        order = np.arange(self.n_atoms)
        order[chosen] = self.n_atoms + np.arange(len(chosen))
        both = scipy.sparse.vstack([self.basis.download(self.atoms), coefficients], format="csr")
        self.set_atoms(both[order])
        forget_atoms(self.memory, self.device.upload(chosen))


def check_notes(notes: dict[str, np.ndarray]) -> None:
    """Check notes that come from a file. Any part may use any name, so no more is known of them."""
    for name, note in notes.items():
        if note.dtype.kind not in "biufc":
            raise ValueError(f"the note {name} holds no numbers")
