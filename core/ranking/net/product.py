"""A matrix product for matrices that fit in cache.

BLAS spends much of its time packing matrices this small, and rounds a row differently according
to the rows around it and the number of threads. Here each cell is one sum, taken in order.

numba's cache does not see a change here from loops.py: after one, touch that file too.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from core.arrays import Floats32
from core.compiled import compiled

# A tile's sums fill 12 of the 16 AVX2 registers. LLVM splits the vectors to suit other processors.
TILE_ROWS = 6
LANES = 16


def padded(width: int) -> int:
    """The least width, no less than this one, that `multiply` can fill."""
    return -(-width // LANES) * LANES


@compiled()
def multiply(left: Floats32, right: Floats32, out: Floats32) -> None:
    """out = left @ right, as deep as both go. `right` and `out` have padded, contiguous rows."""
    for column in range(0, out.shape[1], LANES):
        for row in range(0, len(left), TILE_ROWS):
            _fill_tile(left, right, out, row, column)


def _write_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """Emit the loop for one tile. numba's own vectoriser will not keep a tile in registers."""
    arrays = [
        (kind, context.make_array(kind)(context, builder, value))
        for kind, value in zip(signature.args[:3], arguments[:3], strict=True)
    ]
    left, right, out = arrays
    first_row, column = arguments[3:]
    vector = ir.VectorType(ir.FloatType(), LANES)
    first_lane = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    multiply_add = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{LANES}f32"
    )

    def cell(array: tuple[Any, Any], *index: Any) -> Any:
        return cgutils.get_item_pointer(context, builder, array[0], array[1], index)

    def lanes(array: Any, row: Any) -> Any:
        return builder.bitcast(cell(array, row, column), vector.as_pointer())

    def least(first: Any, second: Any) -> Any:
        return builder.select(builder.icmp_signed("<", first, second), first, second)

    height, depth = cgutils.unpack_tuple(builder, left[1].shape)
    depth = least(depth, builder.extract_value(right[1].shape, 0))
    last_row = builder.sub(height, height.type(1))
    # A tile that overhangs the matrix repeats the last row.
    rows = [least(builder.add(first_row, height.type(k)), last_row) for k in range(TILE_ROWS)]
    sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
    with cgutils.for_range(builder, depth) as loop:
        factors = builder.load(lanes(right, loop.index), align=4)
        for row, total in zip(rows, sums, strict=True):
            value = builder.load(cell(left, row, loop.index))
            spread = builder.insert_element(vector(None), value, ir.IntType(32)(0))
            spread = builder.shuffle_vector(spread, spread, first_lane)
            builder.store(builder.call(multiply_add, [spread, factors, builder.load(total)]), total)
    for row, total in zip(rows, sums, strict=True):
        builder.store(builder.load(total), lanes(out, row), align=4)


def _type_tile(_context: Any, left: Any, right: Any, out: Any, row: Any, column: Any) -> Any:
    return types.void(left, right, out, types.intp, types.intp), _write_tile


_fill_tile: Any = intrinsic(_type_tile)
