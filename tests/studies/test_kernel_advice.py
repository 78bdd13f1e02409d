"""Advice for kernels, against the same kernels with the change really made in their source."""

import json
import linecache
import runpy
from itertools import count
from pathlib import Path
from random import Random

import msgspec
import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc.binding import bound_as_asc
from ascend_sim.isa.location import SourceLine
from ascend_sim.studies import explain as explaining
from ascend_sim.studies.explain.kernels import source

EXAMPLES = Path(__file__).parents[2] / "examples"
MATMUL = (EXAMPLES / "double_buffered_matmul.py").read_text()
VECTOR_KERNEL = """\
import asc

@asc.jit
def kernel(x: asc.GlobalAddress, y: asc.GlobalAddress):
    x_gm, y_gm, pipe = asc.GlobalTensor(), asc.GlobalTensor(), asc.TPipe()
    x_gm.set_global_buffer(x + asc.get_block_idx() * 65536)
    y_gm.set_global_buffer(y + asc.get_block_idx() * 65536)
{}
"""
QUEUED = """\
    inputs, outputs = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inputs, {buffers}, {tile} * 4)
    pipe.init_buffer(outputs, {buffers}, {tile} * 4)
    for at in range(0, 32768, {tile}):
        a = inputs.alloc_tensor(asc.float32)
        {load}
        inputs.enque(a)
        a, b = inputs.deque(asc.float32), outputs.alloc_tensor(asc.float32)
        {work}
        inputs.free_tensor(a)
        outputs.enque(b)
        b = outputs.deque(asc.float32)
        asc.data_copy(y_gm[at:], b, {tile})
        outputs.free_tensor(b)
"""


def queued(tile=4096, buffers=2, load="asc.data_copy(a, x_gm[at:], {tile})", work="asc.exp(b, a, {tile})"):
    parts = {"load": load.format(tile=tile), "work": work.format(tile=tile)}
    return VECTOR_KERNEL.format(QUEUED.format(tile=tile, buffers=buffers, **parts))


@pytest.fixture(autouse=True)
def no_doublings(monkeypatch):
    monkeypatch.setattr(explaining, "_doubled_chips", lambda result: ())


@pytest.fixture
def loaded(tmp_path):
    numbers = count()

    def load(text):
        (path := tmp_path / f"kernel{next(numbers)}.py").write_text(text)
        with bound_as_asc():
            return runpy.run_path(str(path))

    return load


@pytest.fixture
def vector(loaded):
    def run(text, chip="A2"):
        x = np.random.default_rng(0).random(2 * 65536, np.float32)
        with asc.simulate(chip):
            result = loaded(text)["kernel"][2](x, y := np.zeros_like(x))
        result.output = y
        return result

    return run


def pasted(text, *advice):
    lines = text.splitlines()
    for edit in (edit for each in advice for change in each.source for edit in change.lines):
        assert text.splitlines()[edit.line - 1] == edit.old
        lines[edit.line - 1] = edit.new
    return "\n".join(lines)


def errors(result):
    return [each for each in result.findings if each.severity == "error"]


def only(explanation, title):
    (found,) = (each for each in explanation.advice if each.title == title)
    return found


def assert_same_gain(speedup, before, after):
    assert speedup - 1 == pytest.approx(before.time_us / after.time_us - 1, rel=0.2, abs=0.002)


FAULTS = "a second buffer", "a barrier that orders nothing", "misaligned copies", "short copies"


def planted(faults):
    """The example, which takes `k` for the pitch of A."""
    single, barrier, misaligned, short = (each in faults for each in FAULTS)
    edits = {
        "1_queue, stages": f"1_queue, {1 if single else 2}",
        "b2_queue.free_tensor(b2)": "b2_queue.free_tensor(b2)\n" + " " * 16
        + ("asc.pipe_barrier(asc.PipeID.PIPE_ALL)" if barrier else ""),
        "a_gm[row * k + panel :], BASE_M, PANEL_K, k": "a_gm[row * PITCH + panel :], BASE_M, PANEL_K, PITCH",
        "PANEL_K = 256": f"PITCH, PANEL_K = {1032 if misaligned else 1280}, {64 if short else 256}",
    }  # fmt: skip
    text = MATMUL
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize("faults", [FAULTS[:3], (*FAULTS[:2], FAULTS[3])], ids=["misaligned", "short"])
def test_three_faults_planted_in_a_matmul_are_found_with_their_gains(faults, loaded):
    def run(present):
        names = loaded(planted(present))
        a, b = np.zeros((256, names["PITCH"]), np.float16), np.zeros((1024, 512), np.float16)
        with asc.simulate("A2", numerics=False):
            return names["matmul"][2](a, b, np.zeros((256, 512), np.float32), 256, 512, 1024, 2)

    slow, fixed = run(faults), run(())
    explanation = sim.explain(slow)
    assert sorted(each.title for each in explanation.advice) == sorted(faults)
    for each in explanation.advice:
        assert_same_gain(each.speedup, slow, run(set(faults) - {each.title}))
        assert_same_gain(each.speedup_last, run([each.title]), fixed)
    assert_same_gain(explanation.together.speedup, slow, fixed)
    assert not sim.explain(fixed).advice


def test_a_second_buffer_takes_just_the_time_that_was_promised(vector):
    slow = vector(text := queued(buffers=1))
    advice = only(sim.explain(slow), "a second buffer")
    assert pasted(text, advice).split() == queued(buffers=2).split()
    assert vector(pasted(text, advice)).time_us == advice.time_us < slow.time_us


def test_idle_cores_do_not_hide_a_queue_that_wants_a_second_buffer(loaded):
    a = np.zeros((512, 512), np.float16)
    with asc.simulate("A2", numerics=False):
        result = loaded(MATMUL)["matmul"][24](a, a.copy(), np.zeros((512, 512), np.float32), 512, 512, 512, 1)
    assert any("TQue B1" in change.how for each in sim.explain(result).advice for change in each.source)


def test_a_buffer_that_does_not_fit_is_not_advised(vector):
    explanation = sim.explain(vector(queued(tile=16384, buffers=1).replace("16384 * 4", "80000")))
    assert "a second buffer" not in [each.title for each in explanation.advice]
    assert "UB lacks" in explanation.remarks[0]


def test_a_buffer_that_carries_data_between_rounds_gets_no_second(vector):
    text = queued(buffers=1, work="asc.exp(b, a, {tile}) if at == 0 else asc.add(b, b, a, {tile})")
    slow = vector(text)
    changed = vector(pasted(text, only(sim.explain(slow), "a second buffer")))
    assert not errors(changed) and (changed.output == slow.output).all()


def test_a_flag_that_orders_nothing_is_deleted_at_both_ends(vector):
    flags = "".join(f"        asc.{call}_flag(asc.HardEvent.MTE3_MTE2, 0)\n" for call in ("set", "wait"))
    advice = only(sim.explain(vector(text := queued() + flags)), "a flag that orders nothing")
    assert pasted(text, advice).split() == queued().split() and vector(queued()).time_us == advice.time_us


def test_small_tiles_are_made_longer(vector):
    slow = vector(queued(tile=128))
    advice = only(sim.explain(slow), "short copies")
    assert "32 times as long (4,096 elements)" in advice.source[0].how
    assert_same_gain(advice.speedup, slow, vector(queued(tile=4096)))


def test_copies_row_by_row_become_one(vector):
    slow = vector(queued(load="for row in range(32): asc.data_copy(a[row * 128 :], x_gm[2 * at + row * 256 :], 128)"))
    advice = only(sim.explain(slow), "short copies")
    one = advice.source[0].how.partition(" with ")[2]
    fixed = vector(queued(load=f"asc.data_copy(a, x_gm[2 * at :], {one})"))
    assert (fixed.output == slow.output).all() and fixed.time_us == advice.time_us


def test_operands_in_the_same_banks_are_moved_apart(vector):
    slow = vector(
        text := queued(work="for _ in range(8): asc.add(b, a, a[2048:], 2048); asc.add(b[2048:], a, b, 2048)")
    )
    advice = only(sim.explain(slow), "bank conflicts")
    fixed = vector(pasted(text, advice))
    assert (fixed.output == slow.output).all() and fixed.time_us == advice.time_us < slow.time_us


def test_no_overlap_beats_its_bound(vector):
    explanation = sim.explain(vector(queued(buffers=1)))
    (bound,) = explanation.overlap
    assert bound.time_us <= vector(queued(buffers=4)).time_us < explanation.result.time_us


def ordered_by_hand(rng):
    """Every dependence has a flag or a barrier, or both, and some more are strewn in."""

    def flag(event):
        number = rng.randrange(2)
        return [f"asc.{call}_flag(asc.HardEvent.{event}, {number})" for call in ("set", "wait")]

    barrier = ["asc.pipe_barrier(asc.PipeID.PIPE_ALL)"]
    needless = [[], [], barrier, flag("MTE3_MTE2"), flag("V_MTE2"), ["asc.pipe_barrier(asc.PipeID.PIPE_V)"]]
    steps = [
        ("asc.data_copy(a, x_gm[at:], 4096)", "MTE2_V"),
        ("asc.exp(b, a, 4096)", None),
        (rng.choice(["asc.add(b, b, a, 4096)", "asc.adds(a, a, 1.0, 4096)"]), "V_MTE3"),
        ("asc.data_copy(y_gm[at:], b, 4096)", "MTE3_MTE2"),
    ]
    lines = []
    for call, event in steps:
        lines += [call, *(rng.choice([flag(event), barrier]) if event else []), *rng.choice(needless)]
    head = """\
    memory = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(memory, 32768)
    a, b = memory.get(asc.float32), memory.get(asc.float32)[4096:]
    for at in range(0, 16384, 4096):
"""
    return VECTOR_KERNEL.format(head + "".join(f"        {line}\n" for line in lines))


def test_pasted_advice_never_brings_a_race(vector):
    titles = set()
    for seed in range(10):
        text, chip = ordered_by_hand(Random(seed)), ["A2", "350"][seed % 2]
        slow = vector(text, chip)
        assert not errors(slow)
        advice = [each for each in sim.explain(slow).advice if all(change.lines for change in each.source)]
        titles |= {each.title for each in advice}
        for chosen in *([each] for each in advice), advice:
            changed = vector(pasted(text, *chosen), chip)
            assert changed.findings == [] and (changed.output == slow.output).all()
            assert len(chosen) != 1 or changed.time_us == chosen[0].time_us
    assert titles >= {"a barrier that orders nothing", "a barrier that is too wide"}


@pytest.mark.parametrize(
    "line",
    [
        "for each in ('PIPE_ALL', 'PIPE_MTE2'): asc.pipe_barrier(asc.PipeID[each])",
        "asc.pipe_barrier(asc.PipeID.PIPE_ALL if asc.get_block_idx() else asc.PipeID.PIPE_V)",
    ],
)
def test_a_line_that_makes_several_barriers_goes_only_if_all_of_them_can(line, vector):
    text = queued().replace("outputs.enque(b)", line).replace("b = outputs.deque(asc.float32)", "pass")
    text = text.replace(
        "asc.data_copy(y_gm[at:], b, 4096)", "if asc.get_block_idx(): asc.data_copy(y_gm[at:], b, 4096)"
    )
    assert not errors(slow := vector(text))
    assert not errors(vector(pasted(text, *sim.explain(slow).advice)))


def test_a_racy_kernel_keeps_its_flags_and_buffers(vector):
    explanation = sim.explain(vector(queued(buffers=1, work="asc.exp(b, a, {tile}); asc.data_copy(a, x_gm, 8)")))
    assert errors(explanation.result) and "errors are mended" in explanation.remarks[0]
    assert "a second buffer" not in [each.title for each in explanation.advice]


def test_the_text_the_rows_and_the_json_have_the_same_advice(vector):
    explanation = sim.explain(vector(queued(buffers=1)))
    advice, printed = only(explanation, "a second buffer"), repr(explanation).splitlines()
    assert max(map(len, printed)) <= 80 and "    pipe.init_buffer(inputs, 2, 4096 * 4)" in printed
    assert {"advice", "overlap"} <= {row["kind"] for row in explanation.rows}
    stored = json.loads(msgspec.json.encode(advice))
    assert stored["source"][0]["lines"][0]["new"] in printed


@pytest.mark.parametrize(
    ("name", "text", "new"),
    [
        ("k.py", "x = 1\n  asc.pipe_barrier(f(1))  # why", ""),
        ("k.py", "if x:\n  asc.pipe_barrier(p)", "  pass"),
        ("k.py", "x = 1\nif x: asc.pipe_barrier(p)", "if x: pass"),
        ("k.cpp", "f();\n  AscendC::PipeBarrier<PIPE_ALL>();", ""),
        ("k.cpp", "if (x)  // rare\n  PipeBarrier<PIPE_ALL>();", "  { }"),
        ("k.cpp", "f();\n  g(); pipe_barrier(PIPE_ALL); // why", "  g(); { } // why"),
        ("k.cpp", "f();\n  PipeBarrier<PIPE_V>(); PipeBarrier<PIPE_ALL>();", None),
        ("k.py", "x = 1\n  asc.pipe_barrier(\n p)", None),
    ],
)
def test_deleting_a_call_leaves_the_code_around_it_as_it_was(name, text, new, tmp_path):
    (path := tmp_path / name).write_text(text)
    linecache.checkcache(str(path))
    edit = source.with_statements(SourceLine(str(path), 2), source.BARRIER_CALL, [])
    assert (edit and edit.new) == new


def test_a_store_of_short_rows_is_named_with_about_the_time_of_long_ones(vector):
    def storing(row_blocks):
        rows = f"asc.DataCopyParams({512 // row_blocks}, {row_blocks}, 0, {7 * row_blocks})"
        return queued().replace("y_gm[at:], b, 4096", f"y_gm[at // 4096 * {8 * row_blocks}:], b, {rows}")

    short, long = vector(storing(1)), vector(storing(32))
    assert short.limit.text == "MTE3"  # and not its latency: three rows in four start off their boundary
    (remark,) = explaining.explain(short).remarks
    assert "stores rows of 32 B" in remark and not explaining.explain(long).remarks
    assert float(remark.split()[-2]) == pytest.approx(long.time_us, rel=0.2) and short.time_us > 3 * long.time_us
