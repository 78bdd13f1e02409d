import pytest

from ascend_sim.importers.sources import read_source
from ascend_sim.operators.matmul.scenario import parse_scenario
from ascend_sim.studies.pool import workers
from ascend_sim.studies.validate.errors import BUILT_IN_RUNS, Run, estimate_all, roofline_us, summarise
from ascend_sim.studies.validate.view import draw_accuracy


@pytest.fixture(scope="module")
def built_in():
    with workers(1) as pool:
        runs, refused = estimate_all(read_source(BUILT_IN_RUNS).scenarios(), pool)
    assert not refused
    return runs


def test_the_error_on_the_built_in_runs_has_not_grown(built_in, tmp_path):
    report = summarise(built_in)
    whole = report.rows[0].error
    assert whole.runs == 111 and whole.median <= 2.5 and whole.p90 <= 10
    assert report.pairs_in_order >= 0.97 * report.clear_pairs
    assert max(report.pipes[pipe].median for pipe in ("cube", "mte1", "mte2")) <= 8
    assert all(abs(run.error) <= 0.1 for run in built_in if run.scenario.name.startswith("mm8192-910b1"))
    draw_accuracy(built_in, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    draw_accuracy(built_in, tmp_path / "plot.svg")
    assert ">1000<" in (svg := (tmp_path / "plot.svg").read_text()) and "mathdefault" not in svg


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
    assert roofline_us(parse_scenario({"m": 1, "n": 8192, "k": 8192})) == pytest.approx(2 * 8192**2 / 1.6e6, 1e-3)
