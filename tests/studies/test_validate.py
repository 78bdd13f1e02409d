import re
from pathlib import Path

import pytest

from ascend_sim.operators.matmul.scenario import parse_scenario
from ascend_sim.studies.pool import workers
from ascend_sim.studies.scenarios import read_scenarios
from ascend_sim.studies.validate.built_in import RUNS, TILE_SWEEP, built_in_runs
from ascend_sim.studies.validate.errors import Run, estimate_all, roofline_us, summarise
from ascend_sim.studies.validate.kernels import published_kernels
from ascend_sim.studies.validate.view import draw_accuracy

README = (Path(__file__).parents[2] / "README.md").read_text()
SAMPLING = 1.25
"""A spread of some tens of runs does not have just the error of all of them."""


def estimated(scenarios):
    with workers(1) as pool:
        runs, refused = estimate_all(scenarios, pool)
    assert not refused
    return runs


def assert_as_stated(report, row):
    median, p90 = map(float, re.search(rf"\| {row}[^|]*\| ([\d.]+)% \| ([\d.]+)% \|", README).groups())
    error = report.rows[0].error
    assert error.median <= SAMPLING * median and error.p90 <= SAMPLING * p90


def test_the_error_on_known_tilings_is_as_the_readme_states():
    runs = estimated(read_scenarios([RUNS / "known_tilings.yaml"]))
    report = summarise(runs)
    assert_as_stated(report, "Matmuls whose tiling is known")
    whole = report.rows[0].error
    assert whole.runs == 111 and whole.median <= 2.5 and whole.p90 <= 10.5
    assert report.pairs_in_order >= 0.97 * report.clear_pairs
    assert max(report.pipes[pipe].median for pipe in ("cube", "mte1", "mte2")) <= 9
    assert all(abs(run.error) <= 0.1 for run in runs if run.scenario.name.startswith("mm8192-910b1"))


@pytest.mark.parametrize(
    ("file", "row"),
    [
        ("library", "The library's matmuls"),
        ("library_quantised", "Its quantised matmuls"),
        ("attention", "Attention"),
        ("row_operators", "Norms"),
    ],
)
def test_the_error_on_the_librarys_operators_is_as_the_readme_states(file, row):
    assert_as_stated(summarise(estimated(read_scenarios([RUNS / f"{file}.yaml"]))), row)


def test_the_error_on_hand_written_kernels_is_as_the_readme_states():
    assert_as_stated(summarise(estimated(published_kernels())), "Hand-written")


def test_tilings_of_one_shape_are_ranked_as_on_silicon():
    (ranking,) = summarise(estimated(read_scenarios([TILE_SWEEP]))).rankings
    assert ranking.spearman >= 0.87


def test_a_chip_is_validated_on_the_runs_of_its_own_soc(tmp_path):
    runs = estimated(built_in_runs({"extends": "910B3", "launch_us": 9})[:3])
    assert {(run.scenario.chip.soc, run.scenario.chip.launch_us) for run in runs} == {("Ascend910B3", 9)}
    draw_accuracy(runs, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    draw_accuracy(runs, tmp_path / "plot.svg")
    assert ">100<" in (svg := (tmp_path / "plot.svg").read_text()) and "mathdefault" not in svg


def test_errors_order_and_gain_on_figures_worked_by_hand():
    def run(measured, estimated):
        return Run(
            parse_scenario({"m": 64, "n": 64, "k": 64, "measured": {"time_us": measured}}), {"time_us": estimated}
        )

    report = summarise([run(100, 110), run(200, 100), run(202, 202)])
    error = report.rows[0].error
    assert (error.median, error.p90, error.worst) == pytest.approx((10, 42, 50))
    assert (report.clear_pairs, report.pairs_in_order) == (2, 1)
    assert report.gain.median == pytest.approx(50)


def test_the_roofline_is_the_larger_of_compute_and_traffic():
    assert roofline_us(parse_scenario({"m": 8192, "n": 8192, "k": 8192})) == pytest.approx(2 * 8192**3 / 363.7e6, 1e-3)
    assert roofline_us(parse_scenario({"m": 1, "n": 8192, "k": 8192})) == pytest.approx(2 * 8192**2 / 1.76e6, 1e-3)
