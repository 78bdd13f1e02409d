"""Every row of the table, run as an instruction and judged by plain Python."""

import inspect
import math
import operator
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import VectorCost
from ascend_sim.isa.vector_ops import VECTOR_OPS
from ascend_sim.lang import (
    casts,
    copies,
    cube,
    fixpipe,
    gathers,
    loads,
    reductions,
    repeats,
    selection,
    sorting,
    transposes,
    vector,
)
from ascend_sim.lang.matrices import compute
from lang.harness import POS, attempt, in_ub, noise

SIZE, SCALAR = 128, 2
ELEMENTWISE = {
    "copy": lambda x: x,
    "cast": lambda x: x,
    "duplicate": lambda scalar: scalar,
    "round": math.floor,
    "abs": abs,
    "relu": lambda x: max(x, 0),
    "exp": math.exp,
    "ln": math.log,
    "sqrt": math.sqrt,
    "rsqrt": lambda x: x**-0.5,
    "reciprocal": lambda x: x**-1,
    "bitwise_not": lambda x: -1 - x,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "shift_left": lambda x, bits: x * 2**bits,
    "shift_right": lambda x, bits: x // 2**bits,
    "sub": operator.sub,
    "div": operator.truediv,
    "neg": operator.neg,
    "sub_from": lambda x, y: y - x,
    "div_into": lambda x, y: y / x,
    "mul_high": lambda x, y: x * y // 2**32,
    "abs_sub": lambda x, y: abs(x - y),
    "exp_sub": lambda x, y: math.exp(x - y),
    "scale": operator.mul,
    "add_deq_relu": lambda x, y, scale: max((x + y) * scale, 0),
    **dict.fromkeys(["leaky_relu", "prelu"], lambda x, slope: max(x, 0) + slope * min(x, 0)),
    "mul_add_dst": lambda x, y, dst: dst + x * y,
    "fused_mul_add": lambda x, y, dst: dst * x + y,
    "fused_mul_add_relu": lambda x, y, dst: max(dst * x + y, 0),
    "axpy": lambda x, dst, scalar: dst + scalar * x,
    **dict.fromkeys(["add", "adds"], operator.add),
    **dict.fromkeys(["mul", "muls", "mul_cast"], operator.mul),
    **dict.fromkeys(["max", "maxs"], max),
    **dict.fromkeys(["min", "mins"], min),
    **dict.fromkeys(["add_relu", "add_relu_cast"], lambda x, y: max(x + y, 0)),
    **dict.fromkeys(["sub_relu", "sub_relu_cast"], lambda x, y: max(x - y, 0)),
}
POSITIVE = {"ln", "sqrt", "rsqrt", "reciprocal", "div", "div_into"}
FOLDS = {
    f"{prefix}reduce_{fold.__name__}": (fold, width)
    for prefix, width in (("", SIZE), ("whole_", 64), ("block_", 8))
    for fold in (sum, max, min)
} | {"pair_reduce_sum": (sum, 2)}


def check_elementwise(op):
    dtype = np.float32 if asc.float32 in op.types.everywhere else np.int32
    arrays = {name: noise(SIZE, dtype, seed) for seed, name in enumerate(("dst", "src", "src0", "src1"))}
    if dtype is np.float32:
        arrays = {name: abs(each) + 1 if op.name in POSITIVE else each * dtype(0.75) for name, each in arrays.items()}
    columns = [[SCALAR] * SIZE if name == "scalar" else arrays[name].tolist() for name in op.operands]

    def call(*tensors):
        views = {name: tensor.nd(1, SIZE) for name, tensor in zip(arrays, tensors)}
        sources = [views[name] for name in op.operands if name != "scalar"]
        compute(op.name, views["dst"], *sources, scalar=SCALAR if "scalar" in op.operands else None, mode="floor")

    in_ub(call, *arrays.values())
    assert arrays["dst"].tolist() == pytest.approx(list(map(ELEMENTWISE[op.name], *columns)), rel=1e-5)


def check_fold(op):
    (fold, width), dst, src = FOLDS[op.name], np.zeros(SIZE, np.float32), noise(SIZE, np.float32) + np.float32(0.5)
    shape = (1, 1) if width == SIZE else (2, 64 // width)
    in_ub(lambda d, s: compute(op.name, d.nd(*shape), s.nd(2, 64), repeats=2), dst, src)
    assert dst[: SIZE // width].tolist() == [fold(src.tolist()[at : at + width]) for at in range(0, SIZE, width)]


def check_transpose(op):
    dst, src = np.zeros(256, np.int16), np.arange(256, dtype=np.int16)
    in_ub(lambda d, s: compute(op.name, d.nd(16, 16), s.nd(16, 16)), dst, src)
    assert dst.tolist() == [col * 16 + row for row in range(16) for col in range(16)]


def check_brcb(op):
    dst, src = np.zeros(64, np.int32), np.arange(8, dtype=np.int32)
    in_ub(lambda d, s: compute(op.name, d.nd(1, 64), s.nd(1, 8)), dst, src)
    assert dst.tolist() == [index // 8 for index in range(64)]


def check_compare(op):
    bits, x, y = np.zeros(32, np.uint8), noise(256, np.float32), noise(256, np.float32, 1)
    in_ub(lambda d, x, y: compute(op.name, d.nd(1, 32), x.nd(1, 256), y.nd(1, 256), mode="le"), bits, x, y)
    assert int.from_bytes(bits.tobytes(), "little") == sum(1 << at for at in range(256) if x[at] <= y[at])


def check_select(op):
    dst, x, bits = np.zeros(256, np.float32), noise(256, np.float32), np.arange(32, dtype=np.uint8)
    in_ub(lambda d, x, b: compute(op.name, d.nd(1, 256), x.nd(1, 256), b.nd(1, 32), scalar=9), dst, x, bits)
    assert dst.tolist() == [x[at] if at // 8 >> at % 8 & 1 else 9 for at in range(256)]


def check_scratch(op):
    dst = np.zeros(16, np.float16)
    result = in_ub(lambda d: compute(op.name, d.reinterpret_cast(asc.uint8).nd(1, 16)), dst, judge=attempt)
    assert np.isnan(dst).tolist() == [at < 8 for at in range(16)] and result.vector_us


CHECKS = dict.fromkeys(ELEMENTWISE, check_elementwise) | dict.fromkeys(FOLDS, check_fold)
CHECKS |= {"transpose": check_transpose, "brcb": check_brcb, "compare": check_compare, "select": check_select}
CHECKS |= {"scratch": check_scratch}

THROUGH_CALLS = {
    "claim", "count_up", "cast_deq", "gather", "gather_blocks", "scatter", "interpolate", "keep_pattern",
    "keep_selected", "count_selected", "pad_blocks", "transpose_blocks", "sort_pairs", "sort_records", "merge",
    "count_merged",
}  # fmt: skip
"""Their oracles are in tests/lang, with the one or two calls that record each."""


@pytest.mark.parametrize("name", sorted(VECTOR_OPS.keys() - THROUGH_CALLS | CHECKS.keys()))
def test_every_row_computes_what_its_oracle_does(name):
    CHECKS[name](VECTOR_OPS[name])


def test_every_cost_class_prices_some_row():
    assert {op.cost for op in VECTOR_OPS.values()} | {"default"} == set(get_args(VectorCost))


@pytest.mark.parametrize(
    ("name", "sources", "code", "words"),
    [("sort32", 1, "unsupported", "no vector instruction 'sort32'"), ("add", 1, "out_of_range", "takes src0, src1")],
)
def test_what_the_table_lacks_is_refused_while_recording(name, sources, code, words):
    def kernel():
        view = asc.LocalTensor(asc.float32, POS.VECIN, 0, 64).nd(1, 64)
        compute(name, view, *[view] * sources)

    (finding,) = attempt(kernel).findings
    assert finding.code == code and words in finding.message


def test_a_sum_has_no_index():
    def kernel():
        tensor = asc.LocalTensor(asc.float32, POS.VECIN, 0, 64)
        asc.reduce_sum(tensor, tensor, tensor, 64, cal_index=True)

    assert [each.code for each in attempt(kernel).findings] == ["out_of_range"]


def test_types_follow_the_chips_features():
    exp = VECTOR_OPS["exp"].types
    assert [exp.allow(asc.bfloat16, load_chip(chip)) for chip in ("A2", "950")] == [False, True]
    assert not exp.allow(asc.int32, load_chip("950"))


def test_timing_vector_work_imports_no_numpy():
    scenario = {"m": 64, "n": 64, "k": 64, "epilogue": ["gelu"]}
    script = f"import sys, ascend_sim; assert ascend_sim.run({scenario}).vector_us and 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "module",
    [vector, casts, selection, gathers, sorting, transposes, reductions, repeats, copies, loads, cube, fixpipe],
    ids=lambda m: m.__name__,
)
def test_public_calls_are_exported_documented_and_spell_out_their_arguments(module):
    for name in module.__all__:
        public = getattr(module, name)
        assert getattr(asc, name) is public and public.__name__ == name and public.__doc__
        if inspect.isfunction(public):
            kinds = {each.kind for each in inspect.signature(public).parameters.values()}
            assert not kinds & {inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD}, name
