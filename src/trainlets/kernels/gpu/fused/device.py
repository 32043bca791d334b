"""The PyTorch device, with Triton wherever launches or memory traffic would dominate."""

import torch
from torch import Tensor

from trainlets.kernels.gpu.device import TorchDevice
from trainlets.kernels.gpu.fused import gradients, lookahead, rows, selection
from trainlets.kernels.gpu.omp import Selection
from trainlets.kernels.gpu.sources import StoredGram
from trainlets.kernels.layouts import GreedyRule, Problem, Rows


class TritonDevice(TorchDevice):
    """What Triton's kernels cannot take goes to PyTorch's."""

    def _multiply(self, sparse: Rows, dense: Tensor) -> Tensor:
        return rows.multiply(sparse, dense)

    def _largest(self, values: Tensor, slots: int, counts: Tensor | None = None) -> Tensor:
        if not slots or values.shape[1] * values.element_size() > selection.MAX_ROW_BYTES:
            return super()._largest(values, slots, counts)
        if counts is None:
            counts = torch.full((len(values),), slots, device=self.place)
        return selection.largest(values, slots, counts)

    def _omp_elements(self, problem: Problem, depth: int) -> int:
        if not isinstance(problem.source, StoredGram):
            return super()._omp_elements(problem, depth)
        n_atoms = problem.correlations.shape[1]
        return lookahead.plan_rounds(n_atoms, depth).elements(n_atoms, depth)

    def _select(self, problem: Problem, rule: GreedyRule) -> Selection:
        if not isinstance(problem.source, StoredGram):
            return super()._select(problem, rule)
        return lookahead.select_in_rounds(problem, rule, self._largest)

    def _least_squares(
        self, problem: Problem, supports: Tensor, scales: Tensor, targets: Tensor, cg_iter: int
    ) -> tuple[Tensor, Tensor]:
        if not isinstance(problem.source, StoredGram) or supports.shape[1] > gradients.MAX_SLOTS:
            return super()._least_squares(problem, supports, scales, targets, cg_iter)
        gram = problem.source.gram
        return gradients.conjugate_gradients(gram, supports, scales, targets, cg_iter)
