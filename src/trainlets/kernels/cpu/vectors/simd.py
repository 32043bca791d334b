"""A 64-byte vector type for Numba, which LLVM maps onto whatever registers the CPU has.

Numba vectorises simple loops by itself, but cannot keep a block of sums in registers. Offsets
count elements from the start of a contiguous array, whatever its shape, and are not checked.
"""

import operator
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

VECTOR_BYTES = 64
# Six strips fill most of the registers: four vectors each with AVX-512, and one elsewhere.
_FEATURES = config.CPU_FEATURES if config.CPU_FEATURES is not None else get_host_cpu_features()
STRIP_BYTES = VECTOR_BYTES * (4 if "+avx512f" in _FEATURES else 1)
# Without "reassoc", by which copies of one atom would round differently in different vectors.
_FAST = ("contract", "nsz")
_INT32 = ir.IntType(32)


def count_lanes(dtype: Any) -> int:
    return VECTOR_BYTES // np.dtype(dtype).itemsize


def aligned_zeros(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = (prod(shape) if isinstance(shape, tuple) else shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + VECTOR_BYTES, np.uint8)
    start = -raw.ctypes.data % VECTOR_BYTES
    return raw[start : start + size].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, dtype: Any, size: int = VECTOR_BYTES) -> None:
        self.dtype = dtype
        self.lanes = size * 8 // dtype.bitwidth
        super().__init__(name=f"Vector({dtype}, {self.lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(data, [context.cast(builder, args[1], signature.args[1], types.intp)])


def _repeat(builder: Any, value: Any, count: int) -> Any:
    blank = ir.Constant(ir.VectorType(value.type, count), ir.Undefined)
    first = builder.insert_element(blank, value, _INT32(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(_INT32, count), None))


def _call(builder: Any, name: str, result: Any, args: Any) -> Any:
    prototype = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), args)


def _suffix(vector: Vector) -> str:
    return f"v{vector.lanes}f{vector.dtype.bitwidth}"


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _reduce(builder: Any, vector: Any, join: Callable[..., Any]) -> Any:
    while (half := vector.type.count // 2) > 0:
        picks = [
            ir.Constant(ir.VectorType(_INT32, half), list(range(s, s + half))) for s in (0, half)
        ]
        vector = join(*(builder.shuffle_vector(vector, vector, pick) for pick in picks))
    return builder.extract_element(vector, _INT32(0))


@intrinsic
def lanes_of(typing: Any, array: Any) -> Any:
    """The elements of `array` in one vector, as a constant."""
    count = Vector(array.dtype).lanes
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointer = context.get_value_type(signature.return_type).as_pointer()
    address = builder.bitcast(_address(context, builder, signature, args), pointer)
    return builder.load(address, align=signature.args[0].dtype.bitwidth // 8)


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    return Vector(array.dtype)(array, offset), _load


@intrinsic
def load_strip(typing: Any, array: Any, offset: Any) -> Any:
    return Vector(array.dtype, STRIP_BYTES)(array, offset), _load


@intrinsic
def times(typing: Any, a: Any, value: Any) -> Any:
    """Every lane of a vector or a strip, times one value."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fmul(args[0], _repeat(builder, args[1], a.lanes), flags=_FAST)

    return a(a, a.dtype), build


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        pointer = builder.bitcast(address, args[2].type.as_pointer())
        builder.store(args[2], pointer, align=array.dtype.bitwidth // 8)

    return types.void(array, offset, vector), build


@intrinsic
def peek(typing: Any, array: Any, offset: Any) -> Any:
    """One element, without the test for a negative index."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.unpack_value(
            builder, array.dtype, _address(context, builder, signature, args)
        )

    return array.dtype(array, offset), build


@intrinsic
def poke(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args))

    return types.void(array, offset, array.dtype), build


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        for_reading, into_l2, as_data = _INT32(0), _INT32(2), _INT32(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, for_reading, into_l2, as_data])

    return types.void(array, offset), build


@intrinsic
def splat(typing: Any, like: Any, value: Any) -> Any:
    """`value` in every lane, in the precision of the array `like`."""
    vector = Vector(like.dtype)
    return vector(like, like.dtype), lambda _, b, __, args: _repeat(b, args[1], vector.lanes)


@intrinsic
def magnitude(typing: Any, a: Any) -> Any:
    name = f"llvm.fabs.{_suffix(a)}"
    return a(a), lambda _, builder, __, args: _call(builder, name, args[0].type, args)


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    return a(a, a), lambda _, builder, __, args: _larger(builder, *args)


@intrinsic
def zero_unless_above(typing: Any, value: Any, a: Any, b: Any) -> Any:
    """`value` in the lanes where a > b, and zero elsewhere."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        above = builder.fcmp_ordered(">", args[1], args[2])
        return builder.select(above, args[0], ir.Constant(args[0].type, None))

    return a(a, a, a), build


@intrinsic
def bits_at_least(typing: Any, a: Any, b: Any) -> Any:
    """An integer whose bit i says whether a ≥ b in lane i."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">=", *args), ir.IntType(a.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(a, a), build


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, b, __, args: b.cttz(args[0], cgutils.true_bit)


@intrinsic
def lane_at(typing: Any, a: Any, lane: Any) -> Any:
    return a.dtype(a, types.int64), lambda _, builder, __, args: builder.extract_element(*args)


@intrinsic
def lane_sum(typing: Any, a: Any) -> Any:
    return a.dtype(a), lambda _, builder, __, args: _reduce(builder, args[0], builder.fadd)


@intrinsic
def lane_max(typing: Any, a: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _reduce(builder, args[0], lambda x, y: _larger(builder, x, y))

    return a.dtype(a), build


def _define(operations: tuple[Any, Any], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda _, builder, __, args: getattr(builder, instruction)(
            *args, flags=_FAST
        )

    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba compares the two signatures.
        return (lambda a, b: apply(a, b)) if isinstance(a, Vector) and a == b else None

    for operation in operations:
        overload(operation)(choose)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
_define((operator.truediv, operator.itruediv), "fdiv")
