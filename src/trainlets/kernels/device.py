"""What a device must supply. Nothing above this layer knows which device it runs on."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Protocol

import numpy as np

from trainlets.kernels.cpu.device import CpuDevice
from trainlets.kernels.layouts import (
    Array,
    CoarseMemory,
    Codes,
    GreedyRule,
    Move,
    Penalty,
    Problem,
    Rounds,
    Rows,
    Separable,
)


class Device(Protocol):
    """Kernels on the device's own arrays. Arguments typed `np.ndarray` stay on the host."""

    # NumPy or PyTorch, for the elementwise arithmetic that both spell alike.
    xp: Any
    # How many elements a temporary array may have.
    block_elements: int
    # Whether its shortlist pursuit is quicker than its exact OMP, on large problems.
    gains_by_shortlist: bool
    # Whether `update` takes a `CoarseMemory`.
    takes_coarse_memory: bool

    def upload(self, array: np.ndarray) -> Array:
        """A contiguous array on the device, which may share memory with `array`."""

    def download(self, array: Array) -> np.ndarray: ...

    def zeros(self, shape: tuple[int, ...], dtype: Any) -> Array: ...

    def free_bytes(self) -> int: ...

    def for_blocks(
        self, task: Callable[[int, int], None], total: int, width: int, count: int
    ) -> None:
        """Call `task(start, stop)` on blocks of signals, in any order and perhaps at once.

        A signal takes `width` elements in a temporary array, and `count` steps of pursuit.
        """

    def columns(self, array: Array, chosen: np.ndarray) -> Array:
        """A contiguous copy of the chosen columns."""

    def matmul(self, a: Array, b: Array) -> Array: ...

    def dense_gram(self, atoms: Array) -> Array:
        """atoms·atomsᵀ."""

    def operator(self, separable: Separable) -> Any:
        """Bring a separable map from the host into the form that the kernels below take."""

    def transform(self, operator: Any, flat: Array) -> Array:
        """Apply a separable map to each row."""

    def scale(self, atoms: Rows, factors: Array) -> Rows:
        """Multiply each row by its factor."""

    def norms(self, atoms: Rows, basis_gram: Any) -> Array:
        """‖Φa‖ for each row a."""

    def gram(self, atoms: Rows, basis_gram: Any, chosen: np.ndarray | None = None) -> Array:
        """AΦᵀΦAᵀ, or its `chosen` rows."""

    def correlate(self, atoms: Rows, flat: Array) -> Array:
        """flat·Aᵀ."""

    def combine(self, atoms: Rows, weights: Array, n_columns: int) -> Array:
        """weights·A, for dense weights that are mostly zero."""

    def densify(self, codes: Codes, n_atoms: int) -> Array: ...

    def update(
        self, atoms: Rows, memory: Array | CoarseMemory, move: Move, counts: np.ndarray
    ) -> Rows:
        """Apply `move`, changing `memory` in place. Row j of the result has `counts[j]` entries.

        A moved atom keeps its largest magnitudes; any other is copied. Both are padded with zeros.
        """

    def gram_source(self, matrix: Array) -> Any:
        """A `Problem.source` that looks inner products up."""

    def dense_source(self, atoms: Array) -> Any:
        """A `Problem.source` that computes them from dense atoms; the only one for masks."""

    def sparse_source(self, atoms: Rows, basis_gram: Any) -> Any:
        """A `Problem.source` that computes them from A and ΦᵀΦ."""

    def omp(self, problem: Problem, rule: GreedyRule, rounds: Rounds | None = None) -> list[Codes]:
        """Codes for each of `rule.counts`.

        With `rounds` and a stored Gram matrix, each step chooses from a short list of atoms.
        """

    def lasso(self, problem: Problem, penalty: Penalty, capacity: int) -> tuple[Codes, Array]:
        """Codes, and which of them reached the minimum. One may stop at `capacity` atoms."""

    def subspace_pursuit(
        self, problem: Problem, count: int, max_iter: int, cg_iter: int
    ) -> Codes: ...


def get_device(device: "str | Device", n_jobs: int | None = None) -> Device:
    if not isinstance(device, str):
        return device
    if device == "cpu":
        return CpuDevice(n_jobs)
    if device.partition(":")[0] == "cuda":
        # By name, so that the CPU needs no PyTorch, and GPU edits do not rerun CPU jobs.
        return import_module("trainlets.kernels.gpu").open_gpu(device)
    raise ValueError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}")
