"""`sim.matmul`."""

from typing import Any, Unpack

from ascend_sim.api.call import ArrayCall, ScenarioKeywords, as_array, sizes
from ascend_sim.errors import SimError
from ascend_sim.runner.result import Result


def matmul(
    a: Any,
    b: Any,
    /,
    bias: Any = None,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    dtype: Any = None,
    out_dtype: Any = None,
    initial_c: Any = None,
    scale: Any = None,
    offset: Any = None,
    antiquant_scale: Any = None,
    antiquant_offset: Any = None,
    exact: bool = False,
    **keys: Unpack[ScenarioKeywords],
) -> Result:
    """C = A x B + bias, with shapes and types from the arrays. C is `output`, and times are in microseconds.

    `dtype` is what A and B are multiplied as, if not their own type. `initial_c` is what `atomic` meets. `scale` and
    `offset` quantise C; `antiquant_scale` and `antiquant_offset` dequantise B. `exact` steps every instruction.
    Any scenario key is a keyword, such as `chip`, `schedule`, `cache` and `epilogue`. So are the arrays `a_scale`,
    `b_scale`, `per_token_scale` and `requant_scale`.
    """
    call = ArrayCall(
        keys, scale=scale, offset=offset, antiquant_scale=antiquant_scale, antiquant_offset=antiquant_offset
    )
    arrays = as_array("a", a), as_array("b", b)
    for name, array in zip("ab", arrays):
        if array.ndim != 2:
            raise SimError(f"{name}: its shape is {array.shape}; give a matrix, or use sim.batch_matmul")
    left = call.operand("a", arrays[0], dtype=dtype, transposed=transpose_a)
    right = call.operand("b", arrays[1], dtype=dtype, transposed=transpose_b)
    call.operand("c", None if initial_c is None else as_array("initial_c", initial_c), dtype=out_dtype)
    if bias is not None:
        call.operand("bias", as_array("bias", bias))
    return call.run(exact, **sizes(arrays[0].shape, arrays[1].shape, left.transposed, right.transposed, "a and b"))
