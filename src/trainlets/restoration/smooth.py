"""The smoothest surface through an image's observed pixels: a spline under tension."""

import numpy as np
from scipy import sparse
from scipy.ndimage import laplace
from scipy.sparse.linalg import LinearOperator, cg, splu

# Without tension, slopes at the rim of a wide hole would run on far beyond the pixels' range.
TENSION = 0.05
# Up to this many unknowns, a factorisation is quicker than another level of multigrid.
DIRECT_SIZE = 5000


class Spline:
    """Minimises ‖Lz‖² + t·zᵀLz over the `missing` pixels of z, where L is the Laplacian."""

    def __init__(self, missing: np.ndarray) -> None:
        height, width = missing.shape
        rows, columns = np.nonzero(missing)
        steps = np.array([[0, -1, 1, 0, 0], [0, 0, 0, -1, 1]])
        stencils = (rows[:, None] + steps[0]).clip(0, height - 1) * width
        stencils += (columns[:, None] + steps[1]).clip(0, width - 1)
        # L's rows for the missing pixels. A neighbour past the border is the pixel itself.
        self._laplacian = laplacian = _rows([4.0, -1, -1, -1, -1], stencils, missing.size)
        matrix = laplacian @ laplacian.T + TENSION * laplacian[:, np.flatnonzero(missing)]
        self._solver = _Multigrid(matrix, missing)

    def relax(self, planes: np.ndarray) -> np.ndarray:
        """How far the missing pixels of planes (n, height, width) must move, as (n, missing)."""
        bends = TENSION * planes - laplace(planes, mode="nearest", axes=(1, 2))
        forces = np.stack([self._laplacian @ plane.ravel() for plane in bends])
        return self._solver.solve(-forces)


class _Multigrid:
    """Solves a positive definite system over a grid's `unknown` pixels, in about linear time."""

    def __init__(self, matrix: sparse.csr_array, unknown: np.ndarray) -> None:
        self.matrix = matrix
        if matrix.shape[0] <= DIRECT_SIZE:
            options = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
            self.factor = splu(matrix.tocsc(), "MMD_AT_PLUS_A", **options)
            return
        self.factor = None
        # Row sums bound the eigenvalues, so that these Jacobi steps always converge.
        self.steps = 1.8 / abs(matrix).sum(axis=1)
        coarse = unknown[::2, ::2]
        rows, columns = np.nonzero(unknown)
        rows = ((rows[:, None] + [0, 0, 1, 1]) // 2).clip(max=coarse.shape[0] - 1)
        columns = ((columns[:, None] + [0, 1, 0, 1]) // 2).clip(max=coarse.shape[1] - 1)
        bilinear = _rows([0.25] * 4, rows * coarse.shape[1] + columns, coarse.size)
        self.spread = bilinear[:, np.flatnonzero(coarse)]
        self.coarser = _Multigrid((self.spread.T @ (matrix @ self.spread)).tocsr(), coarse)

    def solve(self, targets: np.ndarray) -> np.ndarray:
        if self.factor is not None:
            return self.factor.solve(targets.T).T
        cycle = LinearOperator(self.matrix.shape, self._cycle, dtype=np.float64)
        return np.stack([cg(self.matrix, row, rtol=1e-5, M=cycle)[0] for row in targets])

    def _cycle(self, target: np.ndarray) -> np.ndarray:
        if self.factor is not None:
            return self.factor.solve(target)
        solution = self.steps * target
        error = self.coarser._cycle(self.spread.T @ (target - self.matrix @ solution))
        solution += self.spread @ error
        return solution + self.steps * (target - self.matrix @ solution)


def _rows(values: list[float], columns: np.ndarray, width: int) -> sparse.csr_array:
    """A matrix with the same `values` in each row, at that row's `columns`, summed if repeated."""
    index = np.int32 if max(width, columns.size) < 2**31 else np.int64
    starts = np.arange(0, columns.size + 1, len(values), dtype=index)
    entries = np.tile(values, len(columns)), columns.ravel().astype(index), starts
    matrix = sparse.csr_array(entries, (len(columns), width))
    matrix.sum_duplicates()
    return matrix
