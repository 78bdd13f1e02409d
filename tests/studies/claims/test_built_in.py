import runpy
from pathlib import Path

import numpy as np
import pytest

from ascend_sim import asc
from ascend_sim.hardware.units import Space
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.studies.claims.claim import NOISE, Range, read_claims
from ascend_sim.studies.claims.kernels.batching import multiply
from ascend_sim.studies.claims.kernels.bias_table import bias_in_table, bias_on_vector
from ascend_sim.studies.claims.kernels.l0c_accumulation import accumulate_in_l0c, accumulate_on_vector
from ascend_sim.studies.claims.kernels.tile import MatmulShape, operands
from ascend_sim.studies.claims.sides import read_side
from ascend_sim.studies.claims.verdicts import check_claims

EXAMPLES = Path(__file__).parents[3] / "examples"
CLAIMS = {case.claim.name: case.claim for case in read_claims()}


def test_every_range_follows_the_one_rule():
    assert len(CLAIMS) >= 20
    for claim in CLAIMS.values():
        assert claim.says and claim.source
        assert not isinstance(claim.known_miss, str)
        assert claim.expect.speedup == (None if claim.silicon else Range(min=1 + NOISE))


def test_every_built_in_side_is_a_legal_scenario_or_a_kernel_file():
    """Running them all is `ascend-sim claims`, a step of its own in CI."""
    for case in read_claims():
        baseline, variant = (
            read_side(case.side(name), case.chip, case.file.parent) for name in ("baseline", "variant")
        )
        assert baseline != variant
        for work, _ in (baseline, variant):
            assert make_plan(work).tiling if isinstance(work, Scenario) else Path(work.call.files[0]).is_file()


@pytest.mark.parametrize("name", ["l0c-accumulation-32", "bias-table", "batching", "cube-only"])
def test_the_first_claims_hold_on_every_chip_they_name(name):
    assert {each.status for each in check_claims(only=name) if each.claim.name == name} == {"holds"}


@pytest.mark.parametrize("batched", [False, True])
def test_both_batching_kernels_multiply_each_pair(batched):
    _, a, b = operands(32, 16, 64)
    with asc.simulate("A2"):
        output = multiply(32, 16, 64, 4, batched)
    expected = [np.roll(a, index, 1).astype(np.float64) @ np.roll(b, index, 1).astype(np.float64) for index in range(4)]
    np.testing.assert_allclose(output, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "chip"),
    [
        ("bias-table", "{extends: A2, paths: {l1_to_bt: {bytes_per_cycle: 0.01}}}"),
        ("fixpipe-quantisation", "{extends: A2, paths: {l1_to_fb: {bytes_per_cycle: 0.02}}}"),
        ("double-buffering", "{extends: 950, queue_depth: 1, paths: {l0c_to_gm: {bytes_per_cycle: 2}}}"),
        ("l2-split-copy", "{extends: A2, l2_bytes: 1048576}"),
        ("alignment", "{extends: A2, paths: {gm_to_l1: {misaligned_row_cycles: 0, request_cycles: 0}}}"),
        ("unaligned-output", "{extends: 950, paths: {l0c_to_gm: {misaligned_slowdown: 0}}}"),
        (
            "cube-only",
            "{extends: A2, cross_core_cycles: 0, mixed_start_cycles: 0, start_per_core_cycles: 0,"
            " scalar_cycles: {message: 0, tile: 0, norm_step: 0}}",
        ),
        ("static-tiling", "{extends: A2, scalar_cycles: {matmul_init_static: 9000}}"),
    ],
)
def test_a_claim_fails_when_a_chip_file_breaks_its_mechanism(tmp_path, name, chip):
    path = tmp_path / "broken.yaml"
    path.write_text(chip)
    (verdict,) = (each for each in check_claims(chip=path, only=name) if each.claim.name == name)
    assert verdict.status == ("known_miss" if verdict.claim.known_miss else "fails")
    assert verdict.speedup < verdict.claim.speedup.min


def test_l0c_accumulation_still_wins_when_both_kernels_start_the_vector_cores():
    shape, a, b = operands(32, 32, 32)
    arrays = np.stack([a, a]), np.stack([b, b]), np.zeros((32, 32), np.float32)

    @asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
    def mixed(*arguments):
        if asc.ascend_is_aic():
            accumulate_in_l0c(*arguments)

    with asc.simulate("A2"):
        alone, beside = (kernel[1](*arrays, shape, 2).cycles for kernel in (accumulate_in_l0c, mixed))
        on_vector = accumulate_on_vector[1](*arrays, np.zeros((2, 32, 32), np.float32), shape, 2).cycles
    assert on_vector / beside > 1 + NOISE
    assert beside - alone > on_vector - beside


def test_l0c_accumulation_stops_winning_when_the_cube_is_all_that_counts():
    chip = {"extends": "310P", "macs_per_cycle": {"float16": 0.1}}
    assert {each.status for each in check_claims(chip=chip, only="l0c-accumulation-32")} == {"fails"}


@pytest.mark.parametrize("chip", ["A2", "A3", "350", "310P", "310B"])
@pytest.mark.parametrize(
    ("shape", "terms"), [(MatmulShape(32, 32, 32), 2), (MatmulShape(256, 48, 256), 3), (MatmulShape(16, 256, 64), 4)]
)
def test_both_kernels_sum_distinct_products_and_l0c_leaves_once(chip, shape, terms):
    m, n, k = shape
    random = np.random.default_rng(1)
    a, b = (random.integers(-8, 9, (terms, *size)).astype(np.float16) for size in ((m, k), (k, n)))
    in_l0c, on_vector = np.zeros((m, n), np.float32), np.zeros((m, n), np.float32)
    with asc.simulate(chip) as simulation:
        accumulate_in_l0c[shape.blocks](a, b, in_l0c, shape, terms)
        accumulate_on_vector[shape.blocks](a, b, on_vector, np.zeros((terms, m, n), np.float32), shape, terms)
    fast, slow = simulation.results
    assert fast.findings == slow.findings == []
    for output in (in_l0c, on_vector):
        np.testing.assert_array_equal(output, (a.astype(np.float64) @ b.astype(np.float64)).sum(axis=0))
    drain = Space.L0C, Space.UB if chip == "310P" else Space.GM
    assert (fast.moved[drain].size_bytes, slow.moved[drain].size_bytes) == (4 * m * n, terms * 4 * m * n)
    assert (Space.GM, Space.UB) not in fast.moved
    assert slow.moved[Space.GM, Space.UB].size_bytes == terms * 4 * m * n


@pytest.mark.parametrize("kernel", [bias_in_table, bias_on_vector])
def test_both_bias_kernels_add_the_bias(kernel):
    _, a, b = operands(32, 256, 256)
    with asc.simulate("A2"):
        output = kernel(32, 256, 256)
    np.testing.assert_allclose(output, a.astype(np.float64) @ b.astype(np.float64) + np.linspace(-4, 4, 256), atol=1e-4)


def test_the_examples_run(capsys):
    runpy.run_path(str(EXAMPLES / "l0c_accumulation.py"))
    assert "310P" in capsys.readouterr().out
    assert {each.status for each in check_claims(*(EXAMPLES / "claims").glob("*.yaml"))} == {"holds"}
