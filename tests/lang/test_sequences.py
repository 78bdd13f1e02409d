"""Sequences against NumPy, and against the same work written in a kernel's own calls."""

from pathlib import Path

import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.isa.instructions import Vector
from ascend_sim.lang.sequences import apply_by_column, apply_by_row
from lang.harness import POS, in_ub, noise

ORACLES = {
    "gelu": lambda x: x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))),
    "silu": lambda x: x / 2 * (1 + np.tanh(x / 2)),
}


def vector_instructions(result):
    return [each for each, _ in result.program.census() if isinstance(each, Vector)]


@pytest.mark.parametrize("name", ORACLES)
def test_an_activation_is_the_same_in_a_kernel_and_in_an_epilogue(name):
    x = np.float32([*np.linspace(-12, 12, 252), -1e4, -200, 200, 1e4])
    y = np.zeros_like(x)
    in_ub(getattr(asc.adv, name), y, x)
    fused = sim.matmul(np.eye(16, dtype=np.float32), x.reshape(16, 16), epilogue=[name])
    for found in (y, fused.output.ravel()):
        np.testing.assert_allclose(found, ORACLES[name](np.float64(x)), rtol=1e-5, atol=1e-6)
    assert not fused.findings


@pytest.mark.parametrize(("chip", "as_fast"), [("A2", True), ("310B", True), ("950", False)])
def test_silu_by_hand_is_as_fast_unless_the_chip_keeps_it_in_registers(chip, as_fast):
    def by_hand(y, x):
        scratch = asc.LocalTensor(asc.float32, POS.VECCALC, 65536, 2048)
        asc.muls(scratch, x, -1, 2048)
        asc.exp(scratch, scratch, 2048)
        asc.adds(scratch, scratch, 1, 2048)
        asc.div(y, x, scratch, 2048)

    x = noise(2048, np.float32)
    own, library = (in_ub(call, x.copy(), x, chip=chip).vector_us for call in (by_hand, asc.adv.silu))
    assert own == library if as_fast else own > library


@pytest.mark.parametrize("seed", range(24))
def test_broadcasts_match_numpy_in_calls_that_the_chip_has(seed):
    random = np.random.default_rng(seed)
    dtype, by_row = [np.float32, np.float16][seed % 2], seed % 4 < 2
    cols = int(random.choice([1, 7, 16, 63, 64, 65, 200, 1000, 2100]))
    pitch, first = -(-cols // 16) * 16, int(random.integers(20))
    rows = int(random.integers(1, min(8192 // pitch, 400) + 1))
    x, values = noise((rows, pitch), dtype, seed), noise(2112, dtype, seed + 1)
    expected = x.copy()
    expected[:, :cols] *= values[first : first + rows, None] if by_row else values[:cols]

    def call(x, values):
        if by_row:
            apply_by_row("mul", x.nd(rows, cols, pitch), values, first, asc.LocalTensor(x.dtype, POS.VECCALC, 65536))
        else:
            apply_by_column("mul", x.nd(rows, cols, pitch), values)

    result = in_ub(call, x, values)
    assert np.array_equal(x, expected)
    for each in vector_instructions(result):
        assert all(view.address % 32 == 0 for view in (each.dst, *each.sources))
        if each.op == "mul" and each.dst.rows > 1:
            assert each.dst.rows <= 255 and each.dst.cols * x.itemsize <= 256 and pitch * x.itemsize <= 255 * 32


def test_the_gelu_cost_of_a_stored_chip_still_prices_gelu():
    def vector_cycles(chip, epilogue):
        scenario = {
            "m": 16,
            "n": 256,
            "k": 16,
            "epilogue": [epilogue],
            "schedule": {"base_n": 256, "vector_per_cube": 1},
        }
        result = sim.run(scenario, chip=chip)
        return result.vector_us * result.hardware.clock_mhz

    stored = Path(__file__).parents[1] / "hardware" / "stored" / "950_format_1.yaml"
    repeats, relu = 16 * 256 / 64, 16 * 256 / 64 + 12
    for chip, gelu in ((stored, 5.72), ({"extends": "950", "vector_cycles_per_repeat": {"gelu": 20}}, 20)):
        assert vector_cycles(chip, "gelu") - vector_cycles(chip, "relu") + relu == pytest.approx(gelu * repeats, abs=4)
