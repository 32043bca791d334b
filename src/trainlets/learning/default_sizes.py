"""The m, k and p that OSDL takes when it is given none. A stream has infinite `n_examples`."""

from trainlets.dictionary.wavelets import WaveletBasis


def default_atoms(basis: WaveletBasis, n_examples: float) -> float:
    return min(n_examples / 3, 4 * basis.n_features, 1500)


def default_atom_nonzeros(basis: WaveletBasis, n_examples: float, n_atoms: int) -> float:
    return max(32, 0.75 * basis.n_features**0.5)


def default_code_nonzeros(basis: WaveletBasis, n_atoms: int) -> float:
    return min(n_atoms / 9, basis.n_features / 8)
