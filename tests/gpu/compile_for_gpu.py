"""Compile every Triton kernel for a GPU that need not be here, and print its shared memory."""

import sys

import torch
import triton
from triton.backends.compiler import GPUTarget

from trainlets.kernels.gpu.fused import gradients, lookahead, rows, selection
from trainlets.kernels.gpu.sources import StoredGram
from trainlets.kernels.layouts import GreedyRule, Limits, Problem, Rows


class Absent:
    def get_current_target(self):
        return GPUTarget("cuda", int(sys.argv[1]), 32)

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0


def compile_only(function, *args, warmup, run=triton.JITFunction.run, **options):
    kernel = run(function, *args, warmup=True, **options)
    print(kernel.name, kernel.metadata.shared)


triton.runtime.driver.set_active(Absent())
triton.JITFunction.run = compile_only
dtype = getattr(torch, sys.argv[2])
ones, goals = torch.ones(2, 1500, dtype=dtype), torch.zeros(2, dtype=torch.float64)
gram, places = torch.zeros(1500, 1500, dtype=dtype), torch.zeros(2, 326, dtype=torch.int64)
rule = GreedyRule([163], True, ones[0], goals, goals, Limits.of(sys.argv[2]))
lookahead.select_in_rounds(Problem(StoredGram(gram), ones, ones[:1], None), rule, selection.largest)
gradients.conjugate_gradients(gram, places, places.to(dtype), places.to(dtype), 30)
rows.multiply(Rows(torch.zeros(3, dtype=torch.int64), places[0].int(), ones[0]), gram)
