"""What the page says before any script has run."""

import json
import re
from html import unescape

import pytest

import ascend_sim as sim
from ascend_sim.hardware.units import Pipe
from ascend_sim.importers.sources import Refused
from ascend_sim.isa.findings import Finding
from ascend_sim.studies.explain import explain
from ascend_sim.studies.report import lanes
from ascend_sim.studies.report.page import write_report
from ascend_sim.views.selection import select
from report_runs import EXAMPLES, NAME, TINY, large, line_of, relu

BROKEN = EXAMPLES / "broken_kernel.py"


class Written:
    def __init__(self, html):
        self.html = html
        self.data = json.loads(re.search(r'id="data">(.*?)</script>', html, re.S)[1])
        self.sections = dict(re.findall(r'<section id="(\w+)">(.*?)</section>', html, re.S))
        self.header = re.search("<header>(.*?)</header>", html, re.S)[1]
        self.headline = unescape(re.search("<h1.*?>(.*?)</h1>", html)[1])

    def text(self, section):
        return " ".join(unescape(re.sub("<.*?>", " ", self.sections[section])).split())


@pytest.fixture
def page(tmp_path):
    def write(*results, **options):
        write_report(results, tmp_path / "report.html", **options)
        return Written((tmp_path / "report.html").read_text(encoding="utf-8"))

    return write


def test_a_large_run_is_small_and_has_every_core(page):
    written = page(large(), selection=select("all", None))
    assert len(written.html) < 1_000_000
    cores = written.data["runs"][0]["lanes"]["cores"]
    assert [each["name"] for each in cores if each["packed"]] == [str(core) for core in large().timeline.runs]


def test_past_the_limit_only_the_chosen_cores_are_kept(page, monkeypatch):
    monkeypatch.setattr(lanes, "MAX_BYTES", 1)
    written = page(sim.run({"m": 1024, "n": 1024, "k": 64}), selection=select([3, 5], None))
    assert [each["group"] for each in written.data["runs"][0]["lanes"]["cores"] if each["packed"]] == [3, 5]


def test_it_names_no_other_file_and_links_only_to_its_sections(page):
    written = page(relu(False), sim.run(TINY))
    assert set(re.findall(r'(?:href|src)="(.*?)"', written.html)) == {"data:,", *(f"#{id}" for id in written.sections)}


def test_a_race_comes_first_with_the_code_of_both_ends(page):
    written = page(relu(False))
    assert written.headline == f"Error in relu: race at broken_kernel.py:{line_of('asc.data_copy(inputs')}"
    assert next(iter(written.sections)) == "errors"
    assert "source[tile * TILE :], TILE) MTE2 writes" in written.text("errors")
    assert "inputs[slot * TILE :], TILE) Vector reads" in written.text("errors")


def test_the_bars_of_a_race_are_those_of_its_rounds(page):
    result = relu(False)
    (race,), timeline = page(result).data["races"], result.timeline
    assert [end["does"] for end in race["ends"]] == ["read", "write"]
    for end, pipe, tile in zip(race["ends"], (Pipe.VECTOR, Pipe.MTE2), (0, 2)):
        core = list(timeline.runs)[end["core"]]
        work = [each for each in timeline.intervals(core) if each.pipe is pipe and not each.waiting]
        assert (end["pipe"], end["start"]) == (pipe, pytest.approx(timeline.launch_cycles + work[tile].start))


def test_a_racy_run_is_never_the_fastest(page):
    written = page(relu(True), relu(False))
    assert written.headline.startswith("Error in relu (2): race at") and "1 of 2 runs failed" in written.headline
    assert "relu (1)" in written.text("runs") and written.data["pair"] == [1, 0]
    assert [text for _, text in written.data["versus"]["0 1"]] == ["not ranked: relu (2) failed"]


def test_two_launches_are_not_said_to_be_the_same(page):
    assert dict(page(relu(True), relu(True)).data["versus"]["0 1"])["changed"] != "nothing"


def test_a_deadlock_has_its_code_and_no_timeline(page, tmp_path):
    script = tmp_path / "hung.py"
    script.write_text(BROKEN.read_text().replace("asc.set_flag(asc.HardEvent.V_MTE3, slot)", "pass"))
    hung = relu(True, script)
    written = page(hung)
    assert written.headline.startswith("Error in relu: deadlock at hung.py")
    assert "asc.wait_flag(asc.HardEvent.V_MTE3, slot) MTE3 waits" in written.text("errors")
    assert "timeline" not in written.sections and "source" in written.sections
    assert "timeline" in page(hung, sim.run(TINY)).sections


def stopped_at(file, line):
    ran = sim.run(TINY)
    return sim.Result("hung", ran.hardware, ran.program, None, [Finding("crash", "error", "<b>lost</b>", file, line)])


def test_a_finding_in_a_file_that_is_gone_is_still_shown(page):
    assert "kernel.py:7: error: crash: &lt;b&gt;lost" in page(stopped_at("kernel.py", 7)).html


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_source_is_read_as_people_save_it(page, tmp_path, encoding, ending):
    (tmp_path / "k.asc").write_bytes(ending.join(["// one\f", "", "\tAdd(); // 加法", ""]).encode(encoding))
    written = page(stopped_at(str(tmp_path / "k.asc"), 3))
    assert written.data["files"][0]["lines"] == ["// one ", "", "    Add(); // 加法"]
    assert "3 Add(); // 加法 crash" in written.text("errors")


def test_advice_is_shown_as_it_can_be_pasted_and_marks_its_lines(page, tmp_path):
    script, copy = tmp_path / "slow.py", "asc.set_flag(asc.HardEvent.MTE2_V, slot)"
    script.write_text(BROKEN.read_text().replace(copy, f"{copy}\n        asc.pipe_barrier(asc.PipeID.PIPE_ALL)"))
    slow, matmul = relu(True, script), sim.run({"m": 256, "n": 256, "k": 1024, "schedule": {"db_l0a": 1, "db_l0b": 1}})
    written = page(slow, matmul, explanations={each: explain(each, jobs=1) for each in (slow, matmul)})
    assert f"slow.py:{line_of(copy) + 1}" in written.text("advice") and "--set schedule." in written.text("advice")
    marks = {each["line"]: each["marks"] for each in written.data["runs"][0]["notes"]}
    assert marks[line_of(copy) + 1][0][0].startswith("advice 1: ")


def test_a_built_in_operator_brings_no_source(page):
    assert page(sim.run(TINY)).data["files"] == []


def test_a_wrong_output_is_an_error(page):
    result = sim.run(TINY, check=True)
    result.check = type(result.check)(False, 2.5)
    written = page(result)
    assert written.headline.endswith("its output is wrong") and "max abs error 2.5" in written.text("errors")


def test_a_refusal_is_shown(page):
    written = page(sim.run(TINY), refused=[Refused("<wide>", "base_m: too large")])
    assert written.headline == "<wide> was refused (1 of 2 scenarios ran)"
    assert "<wide> refused: base_m: too large" in written.text("errors") and "<wide> refused" in written.text("runs")


@pytest.mark.parametrize(
    ("one", "other", "ranked"),
    [
        (TINY, TINY | {"chip": "950", "b": {"transposed": True}}, True),
        (TINY, TINY | {"m": 4096}, False),
        (TINY | {"m": 128}, TINY | {"n": 128}, False),
        ({"op": "add", "rows": 8, "columns": 64}, {"op": "add", "rows": 8, "columns": 64, "cache": "warm"}, True),
        ({"op": "add", "rows": 8, "columns": 64}, {"op": "mul", "rows": 8, "columns": 64}, False),
    ],
)
def test_only_runs_of_one_problem_are_ranked(page, one, other, ranked):
    written = page(sim.run(one), sim.run(other))
    assert written.headline.startswith("Fastest of 2" if ranked else "2 runs of different problems")
    assert dict(written.data["versus"]["1 0"])["verdict"].startswith("not ranked") != ranked


def test_an_uncalibrated_chip_is_named_by_the_headline(page):
    assert "uncalibrated" in page(sim.run(TINY | {"chip": "310B"})).header
    assert "uncalibrated" not in page(large()).header


def test_a_stall_on_the_unit_flag_is_not_called_busy(page):
    one_core = {"m": 512, "n": 512, "k": 1024, "schedule": {"used_core_num": 1, "unit_flag": False}}
    off, on = sim.run(one_core), sim.run(one_core | {"schedule": one_core["schedule"] | {"unit_flag": True}})
    assert on.fixpipe_us > off.fixpipe_us + 0.5  # as msprof counts it
    assert f"Fixpipe +{on.fixpipe_us - off.fixpipe_us:.2f}" not in dict(page(off, on).data["versus"]["0 1"])["busy"]


def test_long_names_are_kept_whole(page):
    names = ["x" * 90 + end for end in "ab"]
    written = page(*(sim.run(TINY | {"name": name}) for name in names))
    assert all(name in written.text("runs") for name in names)
    assert "run 1" in written.text("roofline") and "run 2" in written.text("roofline")


def test_the_roofline_has_the_unit_of_its_runs_and_a_colour_for_each_chip(page):
    integers = page(sim.run(TINY | {"a": {"dtype": "int8"}, "b": {"dtype": "int8"}})).text("roofline")
    assert "TOPS" in integers and "TFLOPS" not in integers
    results = [sim.run(TINY | {"chip": chip, "name": "mm"}) for chip in ("910B1", "910B4", "950")]
    drawn = re.findall(r'<g stroke="(.*?)".*?<text.*?>(.*?)</text>', page(*results).sections["roofline"], re.S)
    assert len(dict(drawn)) == 3 and set(dict(drawn).values()) == {f"mm on {each.chip}" for each in results}


def test_it_says_nothing_empty(page):
    assert {"buffers", "roofline", "errors", "versus"}.isdisjoint(page(relu(True)).sections)
    result = sim.run(TINY)
    result.measured = {"time_us": result.time_us * 1.0001}
    written = page(result)
    assert "L0A and L0B" not in written.text("buffers") and "estimate +0.0%" in written.text("pipes")


def test_a_notebook_shows_a_result():
    html = sim.run(TINY | {"name": NAME})._repr_html_()
    assert "limited by" in html and "MTE2" in html
    assert "<script" not in html
