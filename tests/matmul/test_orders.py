from collections import Counter

import pytest

from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import FLOAT32, MXFP4_E2M1
from ascend_sim.matmul.orders import deal, grid_order, tile_order
from ascend_sim.matmul.problem import Problem, dense
from ascend_sim.matmul.resolve import resolve
from ascend_sim.matmul.schedule import Schedule


def spelt(cells):
    return " ".join(f"{row}{col}" for row, col in cells)


@pytest.mark.parametrize(
    ("order", "step_n", "expected"),
    [(0, 1, "00 10 01 11 02 12"), (0, 2, "00 01 10 11 02 12"), (1, 1, "00 01 02 10 11 12")],
)
def test_tiles_within_a_block(order, step_n, expected):
    assert spelt(tile_order(2, 3, order, 1, step_n)) == expected


def test_the_last_aswt_band_absorbs_the_remainder():
    assert spelt(grid_order(9, 2, "aswt", 4, 0, 32)) == "00 10 20 30 01 11 21 31 41 51 61 71 81 40 50 60 70 80"


def test_the_last_swizzle_band_is_the_remainder():
    assert spelt(grid_order(4, 2, "swizzle", 3, 0, 32)) == "00 10 20 01 11 21 31 30"
    assert spelt(grid_order(2, 4, "swizzle", 3, 1, 32)) == "00 01 02 10 11 12 13 03"


def test_diagonals_follow_the_librarys_formula():
    assert list(grid_order(4, 6, "diagonal", 4, 0, 24)) == [(t % 4, (t + t // 12) % 6) for t in range(24)]


@pytest.mark.parametrize(
    ("cores", "tail_split", "pieces"),
    [(32, "none", {(256, 256): 2}), (32, "auto", {(64, 64): 32}), (28, "auto", {(86, 64): 16, (84, 64): 8})],
)
def test_aswt_cuts_up_the_last_round(cores, tail_split, pieces):
    shape = Problem(
        256, 512, 1024, dense(MXFP4_E2M1, 256, 1024), dense(MXFP4_E2M1, 512, 1024), dense(FLOAT32, 256, 512)
    )
    given = Schedule(
        l1_tile=(256, 256, 448), l0_tile=(256, 256, 128), order="aswt", tail_split=tail_split, used_core_num=cores
    )
    tiling, _ = resolve(shape, given, load_chip({"extends": "950", "cube_cores": 32}))
    assert Counter((block.m, block.n) for (block,) in deal([(256, 512, 1024)], tiling)) == pieces
