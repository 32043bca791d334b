"""From the Cholesky factor of the chosen atoms to their least-squares coefficients."""

from trainlets.kernels.cpu.compiler import helper
from trainlets.kernels.cpu.vectors.simd import peek, poke
from trainlets.kernels.layouts import Array, GreedyRule


@helper(inline=True)
def solve_prefixes(
    values: Array,
    signal: int,
    factor: Array,
    along: Array,
    n_steps: int,
    support: Array,
    diagonal: Array,
    rule: GreedyRule,
) -> None:
    """Fill values[level, signal], which holds zeros, for each of `rule.counts`."""
    for level in range(len(rule.counts)):
        size, x = min(n_steps, rule.counts[level]), values[level, signal]
        # Any prefix of the support is a valid code, so back away from an unstable one.
        while back_substitute(x, factor, along, size, support, diagonal) > rule.limits.cancellation:
            x[:size] = 0
            size -= 1 + size // 16


@helper(inline=True)
def back_substitute(
    x: Array, factor: Array, along: Array, size: int, support: Array, diagonal: Array
) -> float:
    """Solve for the first `size` atoms; return the energy of their separate parts."""
    depth, energy = len(factor), 0.0
    for t in range(size):
        x[t] = along[t]
    for t in range(size - 1, -1, -1):
        value = x[t] = x[t] / factor[t, t]
        energy += value * value * diagonal[support[t]]
        for s in range(t):
            poke(x, s, peek(x, s) - value * peek(factor, t * depth + s))
    return energy
