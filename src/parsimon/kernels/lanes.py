"""Pointers and eight-number vectors, for kernels whose rows are a few dozen numbers long.

On such rows a loop that the compiler vectorized spends its time in overlap checks and remainders,
and an array argument costs more to pass than to use. Here the caller pads the rows instead, and
keeps the arrays alive. LLVM splits the vectors to fit whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from numba import types
from numba.core.cgutils import ir
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8
Pointer: TypeAlias = Any
"""Indexed like a flat array, with no bounds and no negative positions."""

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, WIDTH), order))


def _place(builder: Any, start: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(start, [offset]), _VECTOR.as_pointer())


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _smaller(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", first, second), first, second)


def _below(builder: Any, values: Any, ceiling: Any) -> Any:
    zero = ir.Constant(_VECTOR, None)
    return builder.select(builder.fcmp_ordered("<", values, ceiling), values, zero)


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, first, second: getattr(builder, name)(first, second, flags=["contract"])


def _pairwise(combine: Callable[..., Any]) -> Any:
    def typed(_: Any, first: Any, second: Any) -> Any:
        return _LANES(first, second), lambda _, builder, __, given: combine(builder, *given)

    return intrinsic(typed)


def _folded(combine: Callable[..., Any]) -> Any:
    def generate(_: Any, builder: Any, __: Any, given: Any) -> Any:
        vector = given[0]
        for step in (4, 2, 1):
            partners = _shuffled(builder, vector, [lane ^ step for lane in range(WIDTH)])
            vector = combine(builder, vector, partners)
        return builder.extract_element(vector, _INDEX(0))

    return intrinsic(lambda _, vector: (types.float64(vector), generate))


def _define(symbol: Any, name: str) -> None:
    type_callable(symbol)(lambda _: lambda a, b: _LANES if a == b == _LANES else None)
    lower_builtin(symbol, _LANES, _LANES)(
        lambda _, builder, __, given: _arithmetic(name)(builder, *given)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

larger, smaller = _pairwise(_larger), _pairwise(_smaller)
below = _pairwise(_below)
"""The first vector, with zero wherever it is not less than the second."""
total, largest = _folded(_arithmetic("fadd")), _folded(_larger)


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """The start of a contiguous array. Booleans are read and written as bytes."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return context.make_array(array)(context, builder, given[0]).data

    kind = types.int8 if array.dtype == types.boolean else array.dtype
    return types.CPointer(kind)(array), generate


@intrinsic
def shifted(_: Any, start: Any, offset: Any) -> Any:
    return start(start, types.intp), lambda _, builder, __, given: builder.gep(given[0], given[1:])


@intrinsic
def load(_: Any, start: Any, offset: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, given: Any) -> Any:
        return builder.load(_place(builder, *given), align=8)

    return _LANES(start, types.intp), generate


@intrinsic
def store(_: Any, start: Any, offset: Any, vector: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, given: Any) -> None:
        builder.store(given[2], _place(builder, *given[:2]), align=8)

    return types.none(start, types.intp, vector), generate


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def generate(_: Any, builder: Any, __: Any, given: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), given[0], _INDEX(0))
        return _shuffled(builder, first, [0] * WIDTH)

    return _LANES(types.float64), generate


@intrinsic
def rough_root(_: Any, vector: Any) -> Any:
    """The fourth root of positive numbers, to within a tenth, by shifting their bits."""

    def generate(_: Any, builder: Any, __: Any, given: Any) -> Any:
        bits = ir.VectorType(ir.IntType(64), WIDTH)
        quarter = builder.lshr(builder.bitcast(given[0], bits), ir.Constant(bits, [2] * WIDTH))
        bias = ir.Constant(bits, [3 * 1023 << 50] * WIDTH)
        return builder.bitcast(builder.add(quarter, bias), _VECTOR)

    return _LANES(vector), generate


@intrinsic
def leading(_: Any, vector: Any, count: Any) -> Any:
    """The vector, with zero in all but its first `count` lanes."""

    def generate(_: Any, builder: Any, __: Any, given: Any) -> Any:
        places = ir.Constant(ir.VectorType(given[1].type, WIDTH), list(range(WIDTH)))
        counts = _shuffled(
            builder, builder.insert_element(places, given[1], _INDEX(0)), [0] * WIDTH
        )
        wanted = builder.icmp_signed("<", places, counts)
        return builder.select(wanted, given[0], ir.Constant(_VECTOR, None))

    return _LANES(vector, types.intp), generate
