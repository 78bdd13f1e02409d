"""Tilings that the vendor documents or ships (asc-devkit, MatMulV3), and ones that break exactly one rule."""

import pytest

import ascend_sim as sim
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.matmul import budget
from ascend_sim.matmul.problem import Problem, dense
from ascend_sim.matmul.resolve import resolve
from ascend_sim.matmul.rules import IllegalSchedule
from ascend_sim.matmul.schedule import Schedule


def problem(shape, dtype="half", trans="", bias=None, nz_b=False):
    (m, n, k), dtype = shape, dtype_named(dtype)
    a, b = dense(dtype, m, k, "a" in trans), dense(dtype, n, k, "b" not in trans, nz_b)
    return Problem(m, n, k, a, b, dense(dtype.accumulator, m, n), bias and dtype_named(bias))


def schedule(single, base, step_k=(4, 4), depth=(8, 8), **more):
    names = "single_core_m single_core_n single_core_k base_m base_n base_k step_ka step_kb depth_a1 depth_b1"
    given = dict(zip(names.split(), (*single, *base, *step_k, *depth)))
    return Schedule(**{"template": "mdl", "step_m": 1, "step_n": 1} | given | more)


def broken(shape, given, chip="A2"):
    try:
        resolve(shape, given, load_chip(chip))
    except IllegalSchedule as error:
        return {each.rule: each.message for each in error.violations}
    return {}


WIDE, SHARE, BASE = problem((128, 30720, 1024)), (128, 1280, 1024), (128, 256, 64)
DOUBLE = {"db_l0a": 2, "db_l0b": 2}
TUNED = DOUBLE | {"unit_flag": True, "used_core_num": 24}


@pytest.mark.parametrize(
    ("shape", "given", "chip"),
    [
        (WIDE, schedule(SHARE, BASE, template="norm"), "A2"),
        (WIDE, schedule(SHARE, BASE), "A2"),
        (problem((128, 24576, 512)), schedule((128, 1024, 512), (128, 128, 64), (8, 8), (8, 16), preload=True), "A2"),
        (problem((128, 30720, 64)), schedule((128, 1536, 64), BASE, unit_flag=True, used_core_num=20), "A2"),
        (problem((128, 30720, 64)), schedule((128, 640, 64), BASE, mix_mode=True, used_core_num=48), "A2"),
        (problem((64, 256, 384)), schedule((32, 256, 384), (32, 256, 64), (6, 6), (), template="ib_share"), "A2"),
        (problem((256, 512, 192)), schedule((256, 256, 192), BASE, (3, 3), (), template="nbuffer33", step_m=2), "A2"),
        (
            problem((8192,) * 3, "fp4x2_e1m2_t"),
            schedule((2048, 1024, 8192), (256,) * 3, (2, 2), (4, 4), scale_k=2048, **DOUBLE),
            "950",
        ),
        (problem((8192, 6272, 5120)), schedule((256, 128, 5120), (256, 128, 64), **TUNED), "A2"),
        (problem((8192, 4096, 13696), trans="b"), schedule((128, 256, 13696), BASE, (8, 4), (16, 8), **TUNED), "A2"),
        (
            problem((6656, 17920, 24576), trans="a"),
            schedule((1664, 3072, 384), (128,) * 3, (3, 3), (9, 6), step_m=3, db_l0c=2, iterate_order=1, **TUNED),
            "A2",
        ),
        (
            problem((2400, 976, 664), "float", "b"),
            schedule((256, 128, 664), (256, 128, 32), (4, 8), (8, 16), **TUNED),
            "A2",
        ),
        (
            problem((768, 4096, 16384), trans="a"),
            schedule((128, 256, 16384), BASE, (8, 4), (16, 8), db_l0c=2, **TUNED),
            "A2",
        ),
        (problem((16, 48, 256), "float"), schedule((4, 40, 256), (16, 48, 128), **TUNED), "A2"),
        (
            problem((128, 4096, 1024), trans="b", nz_b=True),
            schedule((256, 256, 1024), (256, 256, 64), (3, 3), (6, 6), **DOUBLE),
            "310P",
        ),
        (problem((1948, 27648, 24), "float", "b"), schedule((128, 256, 24), (128, 256, 24), (1, 1), (2, 2)), "A2"),
    ],
)
def test_the_vendors_tilings_are_legal(shape, given, chip):
    assert broken(shape, given, chip) == {}


@pytest.mark.parametrize(
    ("shape", "given", "rule"),
    [
        (WIDE, schedule(SHARE, (128, 256, 128), (2, 2), (4, 4), **DOUBLE), "L0B"),
        (WIDE, schedule(SHARE, BASE, db_l0c=2, unit_flag=False), "L0C"),
        (problem((128, 30720, 1024), bias="float"), schedule(SHARE, BASE, (8, 4), (16, 8)), "L1"),
        (WIDE, schedule(SHARE, BASE, depth=(12, 8)), "DEPTH"),
        (WIDE, schedule(SHARE, BASE, (2, 2), (4, 8), step_n=2), "MDL_STEP"),
        (WIDE, schedule(SHARE, BASE, (6, 4), (12, 8)), "MDL_KITER"),
        (WIDE, schedule(SHARE, (120, 256, 64)), "ALIGN"),
        (problem((128, 512, 64), bias="float"), schedule((64, 512, 64), (64, 512, 32), (1, 1), (2, 2)), "BT"),
        (problem((64, 256, 4096)), schedule((32, 256, 4096), (32, 256, 64), (), (), template="ib_share"), "L1"),
    ],
)
def test_one_rule_broken(shape, given, rule):
    assert list(broken(shape, given)) == [rule]


def test_two_patterns_that_the_vendor_ships_only_warn():
    short = problem((60, 256, 1024)), schedule((60, 256, 1024), (60, 256, 64))
    deep = WIDE, schedule(SHARE, BASE, (2, 2), (4, 8))
    assert [resolve(*each, load_chip("A2"))[1][0].rule for each in (short, deep)] == ["ALIGN", "DEPTH"]


def test_a_tile_that_does_not_fit_says_what_would():
    said = broken(problem((64, 512, 128)), Schedule(base_m=64, base_n=512, base_k=128))["L0B"]
    assert "needs 131,072 B of 65,536; fits with base_n <= 256 or base_n <= 128 double-buffered" in said
    square = problem((512,) * 3), Schedule(base_m=256, base_n=256, base_k=64)
    assert all("needs 262,144 B" in broken(*square, chip)["L0C"] for chip in ("A2", "A3"))
    assert broken(*square, "350") == {}
    assert "needs 786,432 B" in broken(WIDE, schedule(SHARE, BASE, (8, 8), (16, 16)))["L1"]


def test_nz_weights_of_one_column_are_refused_with_nd_on_offer():
    with pytest.raises(sim.SimError, match=r"NZ: b is NZ, and n = 1 is not a multiple of 16.*format ND"):
        sim.run({"chip": "A2", "m": 16, "n": 1, "k": 2048, "a": "bf16", "b": {"dtype": "bf16", "format": "NZ"}})


@pytest.mark.parametrize(
    ("dtype", "k1", "total"),
    [("mxfp4", 448, 458752), ("mxfp4", 512, 524288), ("mxfp4", 576, 589824), ("mxfp8", 448, 688128)],
)
def test_l1_under_mx_counts_the_scales(dtype, k1, total):
    shape, chip = problem((256, 512, 16384), dtype, "b"), load_chip("950")
    given = Schedule(l1_tile=(256, 256, k1), l0_tile=(256, 256, 128), l1a_stages=2, l1b_stages=2, scale_k=16 * k1)
    if total <= chip.l1_bytes:
        assert sum(budget.l1_holders(shape, resolve(shape, given, chip)[0], chip).values()) == total
    else:
        assert f"needs {total:,} B" in broken(shape, given, "950")["L1"]
