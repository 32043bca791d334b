"""The m, k and p that OSDL takes when it is given none. A stream has infinite `n_examples`.

`python -m benchmarks.defaults` measures them.
"""

from trainlets.dictionary.wavelets import WaveletBasis

# Training holds a dense row for each atom. This many values in all need no large machine.
_AFFORDABLE_VALUES = 2**28


def default_atoms(basis: WaveletBasis, n_examples: float) -> float:
    """Atoms start as the data's strongest wavelets, so even a few examples gain from many."""
    affordable = max(_AFFORDABLE_VALUES / basis.n_features, n_examples / 3)
    return min(4 * basis.n_features, 1500, affordable)


def default_atom_nonzeros(basis: WaveletBasis, n_examples: float, n_atoms: int) -> float:
    """A tone takes about as many wavelets as its signal has values. Each one costs time."""
    enough = 512 if _is_signal(basis) else max(64, 0.75 * basis.n_features**0.5)
    return min(enough, basis.n_features)


def default_code_nonzeros(basis: WaveletBasis, n_atoms: int) -> float:
    """A longer code spreads a tone over many wavelets, and then no atom learns it."""
    most = min(n_atoms / 9, basis.n_features / 8)
    return min(most, basis.n_features**0.5) if _is_signal(basis) else most


def _is_signal(basis: WaveletBasis) -> bool:
    return len(basis.shape) == 1
