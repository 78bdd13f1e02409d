import click
import pytest
from click.testing import CliRunner

import ascend_sim as sim
from ascend_sim.cli.run import card_option, show_card
from ascend_sim.importers.card import read_card
from ascend_sim.studies.card.view import card_lines

FILE = """\
block_id,sub_block_id,aic_time(us),aic_cube_time(us),aic_cube_ratio,aic_mte2_time(us),aic_mte3_time(us),\
aiv_time(us),aiv_mte2_time(us),aiv_mte3_time(us),
0,cube0,10.0,4.0,0.4,7.0,0.001,NA,NA,NA,
0,vector0,NA,NA,NA,NA,NA,9.0,1.0,2.0,
1,cube0,12.0,6.0,0.5,9.0,0.001,NA,NA,NA,
1,vector0,NA,NA,NA,NA,NA,9.0,1.0,3.0,
Total,,22.0,10.0,,16.0,,,,,
"""


@pytest.fixture(scope="module")
def result():
    return sim.run({"m": 512, "n": 512, "k": 2048})


def test_times_are_means_over_the_cores_that_have_the_pipe(tmp_path):
    (tmp_path / "PipeUtilization_2026.csv").write_text(FILE)
    assert read_card(tmp_path) == {"core_time_us": 11, "cube_us": 5, "mte2_us": 8, "mte3_us": 2.5}


def test_a_vector_kernel_is_read_from_the_vector_columns(tmp_path):
    path = tmp_path / "PipeUtilization.csv"
    path.write_text("".join(line for line in FILE.splitlines(keepends=True) if "cube0" not in line))
    assert read_card(path) == {"core_time_us": 9, "mte2_us": 1, "mte3_us": 2.5}


def test_the_pipe_that_deviates_is_named_first(result):
    card = {key: getattr(result, key) for key in ("core_time_us", "cube_us", "mte1_us", "mte2_us")}
    assert next(card_lines(result, card)).startswith("every pipe agrees")
    verdict, _, first, *_ = card_lines(result, card | {"mte1_us": result.mte1_us + result.core_time_us / 2})
    assert verdict.startswith("mte1 deviates most")
    assert "longer on the card" in verdict
    assert first.startswith("mte1")


def test_the_option_prints_the_comparison_of_one_result(tmp_path, result):
    @click.command()
    @card_option
    def command(card):
        show_card([result], card)

    (tmp_path / "PipeUtilization.csv").write_text(FILE)
    assert "simulated us" in CliRunner().invoke(command, ["--card", str(tmp_path)]).stdout
    assert CliRunner().invoke(command).stdout == ""
    with pytest.raises(sim.SimError, match="one kernel"):
        show_card([result, result], read_card(tmp_path))


def test_a_table_of_launches_is_not_taken_for_one_of_cores(tmp_path):
    path = tmp_path / "op_summary.csv"
    path.write_text("Op Name,Task Duration(us),aic_mac_time(us)\nx,3,2\n")
    with pytest.raises(sim.SimError, match="row per launch"):
        read_card(path)
