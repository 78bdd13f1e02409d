"""The page in Chromium and Firefox: what it unfolds against the timeline, and what the mouse and the keys do."""

import json
from collections import defaultdict
from functools import cache
from random import Random

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select

import ascend_sim as sim
import browsers
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.instructions import describe
from ascend_sim.isa.program import CoreStream, Program
from ascend_sim.studies.report.page import write_report
from ascend_sim.timing.records import FOREVER
from ascend_sim.timing.replay.run import replay
from ascend_sim.timing.stepping import step
from ascend_sim.timing.workload import Workload
from ascend_sim.views.selection import AUTOMATIC, select
from ascend_sim.views.tracks import Tracks
from random_programs import random_chip, random_program
from report_runs import EXAMPLES, NAME, TINY, large, launches, line_of, relu

SPLIT_K = {"m": 128, "n": 128, "k": 4096, "schedule": {"split_k": 4, "reduce": "workspace"}}
ALL_BARS = """
const [number, cores, done] = arguments, view = report.reveal(number, report.timelines);
view.showGroups(cores).then(() => done(JSON.stringify(view.lanes.map((lane) => ({
  core: lane.core.name, pipe: lane.pipe, shares: [...lane.shares(0, view.run.cycles, 97)],
  bars: lane.bars(0, Infinity).map(({start, end, op, set, sender}) =>
    [start, end, `${op.name} ${op.detail} ${op.waits}`, set ? `${sender.name} ${set.pipe} ${set.latency}` : ""]),
})))));
"""


class Tab:
    """A report that is open. Its first timeline is `view` to the scripts that are run on it."""

    def __init__(self, browser, path):
        self.browser = browser
        browser.get(path.as_uri())
        self.run("window.errors = []; onerror = onunhandledrejection = (e) => errors.push(String(e.reason ?? e))")

    def run(self, script, *arguments):
        browsers.settle(self.browser)
        return self.browser.execute_script(f"const view = report.pair[0]; {script}", *arguments)

    def find(self, selector):
        browsers.settle(self.browser)
        return self.browser.find_element("css selector", selector)

    def click(self, selector):
        self.in_view(selector).click()

    def choose(self, selector, value):
        Select(self.in_view(selector)).select_by_value(str(value))

    def in_view(self, selector):
        self.run("arguments[0].scrollIntoView({block: 'center'})", found := self.find(selector))
        return found

    def point(self, canvas, cycles, row):
        """The pixel of the window at which a canvas shows a time in a row."""
        return self.run(
            """const [node, name, time, row] = arguments, plot = view.plots[name], box = node.getBoundingClientRect();
            return [box.left + plot.x(time), box.top + 20 + (row + 0.5) * plot.row].map(Math.round)""",
            *(self.in_view(f".{canvas}"), canvas, cycles, row),
        )

    def mouse(self, *points, press=False):
        chain = ActionChains(self.browser, duration=0)
        pointer = chain.w3c_actions.pointer_action.move_to_location(*points[0])
        if press:
            pointer.pointer_down()
            for point in points[1:]:
                pointer.move_to_location(*point)
            pointer.pointer_up()
        chain.perform()

    @property
    def window(self):
        return self.run("return view.window")

    @property
    def lanes(self):
        return self.run("return view.lanes.map((lane) => [lane.core.name, lane.pipe])")

    @property
    def selected(self):
        return self.run("const {lane, start, end} = view.selected; return [lane.core.name, lane.pipe, start, end]")


@pytest.fixture(scope="module", params=browsers.PROGRAMS)
def browser(request):
    if missing := browsers.missing(request.param):
        pytest.skip(f"needs {' and '.join(missing)} on PATH")
    with browsers.start(request.param) as started:
        yield started


@pytest.fixture
def open_report(browser, tmp_path):
    tabs = []

    def opened(*results, selection=AUTOMATIC):
        write_report(results, tmp_path / "report.html", selection)
        tabs.append(Tab(browser, tmp_path / "report.html"))
        return tabs[-1]

    yield opened
    for tab in tabs:
        assert tab.run("return [errors, performance.getEntriesByType('resource').length]") == [[], 0]


def random_run(seed):
    chip = random_chip(rng := Random(seed))
    program = random_program(rng, chip)
    return sim.Result(f"random {seed}", chip, program, step(Workload(program, chip)))


@cache
def fused():
    return launches(EXAMPLES / "matmul_fused_activation.py")[0]


@cache
def varied_runs():
    plain = sim.run({"m": 1024, "n": 4096, "k": 1024, "schedule": {"used_core_num": 2}})
    workload = Workload(plain.program, plain.hardware)
    skipping = sim.Result("skipping", plain.hardware, plain.program, replay(workload, FOREVER, may_skip=True))
    chain = {"op": "chain", "steps": [TINY, {"op": "gelu", "rows": 64, "columns": 64}, TINY | {"k": 512}]}
    assert skipping.skipped
    return skipping, sim.run(chain), sim.run(SPLIT_K), sim.run(SPLIT_K, exact=True), fused(), *map(random_run, range(4))


def intervals_by_lane(result, cores):
    lanes, launch = defaultdict(list), result.timeline.launch_cycles
    for core in cores:
        for pipe, start, end, instruction, waiting in result.timeline.intervals(core):
            if end > start:
                text = " ".join([*describe(instruction), str(waiting).lower()])
                lanes[str(core), pipe].append((launch + start, launch + end, text))
    return {lane: sorted(bars, key=lambda bar: bar[0]) for lane, bars in lanes.items()}


def test_it_unfolds_the_timelines_own_intervals(open_report):
    tab = open_report(*varied_runs())
    for number, result in enumerate(varied_runs()):
        groups = sorted({core.group for core in result.timeline.runs})[-2:]
        tracks, clock = Tracks(result, select(groups, None)), result.hardware.clock_mhz
        found = json.loads(tab.browser.execute_async_script(ALL_BARS, number, groups))
        lanes = {(lane["core"], lane["pipe"]): lane for lane in found}
        expected = intervals_by_lane(result, [track.core for track in tracks.tracks])
        assert lanes.keys() == expected.keys()
        for key, bars in expected.items():
            assert np.allclose([bar[:2] for bar in lanes[key]["bars"]], [bar[:2] for bar in bars], 0, 1e-6)
            assert [bar[2] for bar in lanes[key]["bars"]] == [bar[2] for bar in bars]
        edges = np.linspace(0, result.timeline.cycles / clock, 98)
        for track, pipe in tracks.lanes:
            shares = lanes[key]["shares"] if (key := (str(track.core), pipe)) in lanes else 0
            assert np.allclose(shares, track.busy_share(pipe, edges), 0, 1e-6)
        for (core, pipe), slices in tracks.slices((0, min(result.time_us, 200)), 10**6).items():
            ended = {round(bar[1], 3): bar[3] for bar in lanes[str(core), pipe]["bars"] if bar[3]} if slices else {}
            for each in (each for each in slices if each.released_by):
                by = each.released_by
                latency = round((each.ready - by.time) * clock)
                assert ended[round(each.ready * clock, 3)] == f"{by.core} {int(by.pipe)} {latency}"


def test_any_moment_of_a_large_run_is_reached_down_to_its_last_instruction(open_report):
    result = large()
    tab, timeline = open_report(result), result.timeline
    core, moment = list(timeline.runs)[17], 0.9 * timeline.cycles
    tab.mouse(tab.point("overview", moment, 17), press=True)
    start, end = tab.window
    assert (start + end) / 2 == pytest.approx(moment, abs=timeline.cycles / 500)
    assert {name for name, _ in tab.lanes} == {str(core)}
    drawn = tab.run("return view.plots.detail.bars.flat().filter((bar) => bar.op.name === 'Mmad').map((b) => b.start)")
    within = timeline.intervals(core, start - timeline.launch_cycles, end - timeline.launch_cycles)
    starts = [each.start + timeline.launch_cycles for each in within if describe(each.instruction)[0] == "Mmad"]
    assert len(drawn) > 10 and drawn[-10:] == pytest.approx(starts[-10:])

    tab.mouse(*(tab.point("overview", share * timeline.cycles, 3) for share in (0.2, 0.5)), press=True)
    assert np.array(tab.window) / timeline.cycles == pytest.approx([0.2, 0.5], abs=0.002)
    assert tab.run("return view.plots.detail.bars[3] === null")
    tab.mouse(tab.point("detail", 0.3 * timeline.cycles, Pipe.CUBE), press=True)
    assert tab.selected[:3] == ["cube 3", Pipe.CUBE, pytest.approx(0.3 * timeline.cycles, rel=0.01)]
    assert tab.run("return view.plots.detail.bars[3].length") > 1

    slowest = max(timeline.runs, key=lambda core: timeline.runs[core].end)
    last = max(timeline.intervals(slowest, 0.99 * timeline.runs[slowest].end), key=lambda each: each.end)
    tab.choose("[name=core]", slowest.group)
    tab.click("[name=last]")
    times = [pytest.approx(timeline.launch_cycles + each) for each in (last.start, last.end)]
    assert tab.selected == [str(slowest), last.pipe, *times] and tab.window[1] >= tab.selected[3]
    assert f"Fixpipe of {slowest}: L0C to GM" in tab.find(".selected").text


def test_the_wheel_zooms_a_drag_pans_and_the_keys_step(open_report):
    result = sim.run({"m": 512, "n": 512, "k": 2048})
    clock, (_, core, *_) = result.hardware.clock_mhz, result.timeline.runs
    chosen = 0.5 * result.time_us, 0.8 * result.time_us
    tab = open_report(result, selection=select(core.group, chosen))
    start, end = tab.window
    assert (start / clock, end / clock) == pytest.approx(chosen) and tab.lanes[0][0] == str(core)

    point = tab.point("detail", about := start + (end - start) / 4, 1)
    ActionChains(tab.browser).scroll_from_origin(ScrollOrigin.from_viewport(*point), 0, -240).perform()
    start, zoomed_end = tab.window
    assert zoomed_end < end and (about - start) / (zoomed_end - start) == pytest.approx(0.25, abs=0.01)

    length = zoomed_end - start
    tab.mouse(*(tab.point("detail", start + share * length, 1) for share in (0.6, 0.5, 0.3)), press=True)
    assert tab.window == pytest.approx([start + 0.3 * length, start + 1.3 * length], abs=length / 200)

    tab.click("[name=whole]")
    assert tab.window == [0, pytest.approx(result.timeline.cycles)]
    tab.find("[name=from]").send_keys(Keys.END, *[Keys.BACKSPACE] * 5, "2", Keys.ENTER)
    assert tab.window[0] == pytest.approx(2 * clock)

    bars = intervals_by_lane(result, [core])[str(core), Pipe.MTE2]
    tab.find(".detail").send_keys(Keys.HOME, Keys.DOWN, Keys.RIGHT, Keys.RIGHT, Keys.LEFT)
    assert tab.selected == [str(core), Pipe.MTE2, *map(pytest.approx, bars[1][:2])]


def test_a_hover_names_the_pipe_the_time_and_the_overlap(open_report):
    result = relu(True)
    tab, core = open_report(result, selection=select(0, None)), next(iter(result.timeline.runs))
    (start, end, _), (following, _, _), *_ = intervals_by_lane(result, [core])[str(core), Pipe.MTE2]
    tab.mouse(tab.point("detail", (start + following) / 2, tab.lanes.index([str(core), Pipe.MTE2])))
    tip, us = tab.find("#tip").text, result.hardware.microseconds
    assert f"MTE2 of {core}: GM to UB" in tip and f"{us(end - start):.3f} us ({end - start:,.0f} cycles)" in tip
    assert f"The next one starts after {us(following - start):.3f} us" in tip
    assert f"at broken_kernel.py:{line_of('asc.data_copy(inputs')}\nasc.data_copy(inputs" in tip
    tab.click("[name=whole]")
    tab.mouse(tab.point("detail", result.timeline.launch_cycles / 2, 1))
    assert "being launched" in tab.find("#tip").text


def test_a_wait_leads_to_the_core_that_ended_it(open_report):
    result = sim.run(SPLIT_K)
    tracks = Tracks(result, select("all", None))
    waits = (each for lane in tracks.slices(tracks.whole, 10**6).values() for each in lane if each.released_by)
    wait = max(
        (each for each in waits if each.released_by.core.group != each.core.group), key=lambda e: e.end - e.start
    )
    tab, clock, by = (
        open_report(result, selection=select(wait.core.group, None)),
        result.hardware.clock_mhz,
        wait.released_by,
    )
    tab.click("[name=whole]")
    row = tab.lanes.index([str(wait.core), wait.pipe])
    tab.mouse(tab.point("detail", (wait.start + wait.end) / 2 * clock, row), press=True)
    assert f"on {by.pipe.label} of {by.core}" in tab.find(".selected").text
    tab.click(".selected a")
    assert tab.selected[0] == str(by.core) and tab.selected[2] < by.time * clock


def test_a_race_is_marked_in_the_source_and_on_the_timeline(open_report, tmp_path):
    script = tmp_path / ("deep" * 30) / "<i>kernel.py"
    script.parent.mkdir()
    script.write_text((EXAMPLES / "broken_kernel.py").read_text().replace("asc.relu(", f"note = {NAME!r}; asc.relu("))
    racy, reads = relu(False, script), line_of("asc.relu(")
    racy.name = NAME
    tab = open_report(relu(True), racy)
    marked = tab.run("return [...document.querySelectorAll('#source .is-error .text')].map((e) => e.textContent)")
    assert marked[0].endswith("race: MTE2 writes") and marked[1].endswith("race: Vector reads") and NAME in marked[1]

    tab.choose("[name=core]", 1)
    tab.click("[data-race]")
    for end in tab.run("return view.races[0]"):
        row = tab.lanes.index(["vector 0.0", end["pipe"]])
        pixel = """const [end, row] = arguments, plot = view.plots.detail;
            return [...plot.pen.getImageData(plot.x(end.start), 20 + (row + 0.5) * plot.row, 1, 1).data]"""
        assert tab.run(pixel, end, row) == [0xB0, 0, 0x20, 255]

    tab.click(f"#source tr:nth-child({reads}) td[title]")
    assert tab.selected[1] == Pipe.VECTOR and f"at <i>kernel.py:{reads}" in tab.find(".selected").text
    tab.click(".selected a")
    assert tab.find("#source .current .number").text == str(reads)
    tab.click("#lines [data-run='1'] a")
    assert tab.find("#source .current .number").text == tab.find("#lines [data-run='1'] a").text.split(":")[1]
    assert NAME in tab.find("h1").text
    assert tab.run("return [window.ran, document.querySelector('#injected, i')]") == [None, None]


def test_a_kernel_that_does_nothing_and_one_that_hangs_can_be_shown(open_report):
    ran = sim.run(TINY)
    idle = Program([CoreStream(core, []) for core in ran.program.cores])
    empty = sim.Result("empty", ran.hardware, idle, step(Workload(idle, ran.hardware)))
    hang = Finding("deadlock", "error", "it waits", str(EXAMPLES / "broken_kernel.py"), 7)
    tab = open_report(sim.Result("hung", ran.hardware, ran.program, None, [hang]), empty, ran)
    assert tab.find("#source .is-error .number").text == "7" and tab.lanes == []
    tab.click("[name=last]")
    tab.mouse(tab.point("detail", empty.cycles / 2, 0), press=True)
    tab.choose("#second", "")
    assert tab.run("return report.pair.length") == 0
    tab.choose("#first", 2)
    assert Pipe.CUBE in [pipe for _, pipe in tab.lanes]


def test_any_two_runs_are_set_side_by_side(open_report):
    shape = {"m": 1024, "n": 1024, "k": 512}
    slow, fast, other = (
        sim.run(shape | {"name": "slow", "schedule": {"used_core_num": 1}}),
        sim.run(shape | {"name": "fast"}),
        sim.run(shape | {"name": "other", "chip": "910B4"}),
    )
    tab = open_report(slow, fast, other)
    assert not tab.find("#linked").is_selected()
    assert tab.run("return report.pair.map((each) => each.span / each.run.cycles)") == [1, 1]

    tab.choose("#first", 2)
    for section in ("pipes", "timeline", "waits"):
        shown = [each for each in tab.browser.find_elements("css selector", f"#{section} h3") if each.is_displayed()]
        assert [each.text for each in sorted(shown, key=lambda each: (each.rect["y"], each.rect["x"]))] == [
            "other",
            "fast",
        ]
    assert (
        "fast, against other" in tab.find("#versus").text and "Ascend910B4 -> Ascend910B1" in tab.find("#versus").text
    )

    tab.click("[name=in]")
    first, second = tab.run("return report.pair.map((each) => each.window.map((time) => time / each.run.clock))")
    assert first == pytest.approx(second) and first[1] - first[0] < 0.6 * other.time_us
    tab.click("nav a[href='#waits']")
    assert 0 <= tab.run("return document.getElementById('waits').getBoundingClientRect().top") < 200
