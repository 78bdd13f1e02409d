import pytest

from ascend_sim.errors import SimError
from ascend_sim.importers.sources import read_source
from ascend_sim.studies.running import run_one

FIELDS = {
    "M": 256, "N": 512, "Ka": 384, "Kb": 384, "singleCoreM": 128, "singleCoreN": 256, "singleCoreK": 384,
    "baseM": 128, "baseN": 256, "baseK": 64, "depthA1": 4, "depthB1": 6, "depthAL1CacheUB": 0, "stepM": 1, "stepN": 1,
    "isBias": 1, "transLength": 0, "iterateOrder": 1, "shareMode": 0, "usedL1Size": 99, "batchM": 1,
    "stepKa": 2, "stepKb": 3,
}  # fmt: skip
PREFIX = "[INFO] ASCENDCKERNEL({},python):2026-03-02-10:00:00.1 [tiling.cpp:700][PrintTilingDataInfo] MatmulTiling: "


def dump(prefix="", **changes):
    return [f"{prefix}{name:14}= {value}" for name, value in (FIELDS | changes).items()]


@pytest.fixture
def read(tmp_path):
    def read(lines, dtype="half"):
        path = tmp_path / "plog.log"
        path.write_text("\n".join(lines))
        return read_source(path, "910B3", dtype)

    return read


@pytest.mark.parametrize("prefix", ["", "MatmulTiling: ", PREFIX.format(7)])
def test_a_dump_runs_with_the_values_it_states(read, prefix):
    (scenario,) = read(["[INFO] RUNTIME(7,python): M = 3 streams", *dump(prefix), "done"]).scenarios()
    assert (scenario.m, scenario.n, scenario.k, scenario.bias.name) == (256, 512, 384, "float32")
    stated = {"base_k": 64, "depth_b1": 6, "step_kb": 3, "iterate_order": 1, "used_core_num": 4}
    assert stated.items() <= run_one(scenario).schedule.items()


def test_zeros_are_fields_left_unused(read):
    (scenario,) = read(dump(stepKa=0, stepKb=0, stepM=0, isBias=0, iterateOrder=0)).scenarios()
    assert (scenario.bias, scenario.schedule.step_ka, scenario.schedule.iterate_order) == (None, None, 0)
    assert run_one(scenario).time_us > 0


def test_the_dumps_of_two_processes_may_interleave(read):
    pairs = zip(dump(PREFIX.format(7)), dump(PREFIX.format(8), M=512, baseK=32))
    first, second = read([line for pair in pairs for line in pair]).scenarios()
    assert (first.m, first.schedule.base_k, second.m, second.schedule.base_k) == (256, 64, 512, 32)


def test_unequal_ka_and_kb_are_row_pitches(read):
    (scenario,) = read(dump(Ka=512)).scenarios()
    assert (scenario.k, scenario.a.pitch, scenario.b.pitch) == (384, 512, None)


def test_a_cut_dump_is_skipped_aloud(read):
    source = read(dump() + dump()[:8])
    assert len(source.records) == 1
    assert "line 24: it has no baseN, baseK" in source.notes[0]


@pytest.mark.parametrize(
    ("lines", "dtype", "message"),
    [
        (dump(), None, "--dtype"),
        (dump(), "float17", "unknown dtype"),
        (["nothing here"], "half", "INFO"),
        (dump(baseK="6x4"), "half", ":10: baseK is '6x4'"),
        ([*dump(), "baseK = 128"], "half", "given twice"),
    ],
)
def test_refusals(read, lines, dtype, message):
    with pytest.raises(SimError, match=message):
        read(lines, dtype)


@pytest.mark.parametrize(
    "line",
    ["usedCoreNum：1", "MatmulTiling：usedCoreNum＝１", "tiling.usedCoreNum = 1;", '"used_core_num": 0x1,  // one',
     "dbL0C=1, usedCoreNum=1", "dbL0C: 1，usedCoreNum: 1", "- dbL0C = 1 usedCoreNum = 1"],
)  # fmt: skip
def test_a_field_is_read_however_it_is_typed(read, line):
    source = read([*dump(), line])
    assert source.scenarios()[0].schedule.used_core_num == 1 and len(source.notes) == 1


def test_printed_structs_start_at_their_cores(read):
    scenarios = read(["usedCoreNum = 1", *dump(), "usedCoreNum = 2", *dump()]).scenarios()
    assert [each.schedule.used_core_num for each in scenarios] == [1, 2]


@pytest.mark.parametrize("line", ["usedCoreNum 1", "tiling.set_usedCoreNum(1);", "usedCoreNun = 1", "[I] baseM is 1"])
def test_a_line_that_is_not_read_is_named(read, line):
    assert "the lines 24" in read([*dump(), line]).notes[0]


@pytest.mark.parametrize(
    "line",
    ["BatchNum = 64", "ALayoutInfoB = 64", "depthBL1CacheUB = 2", "singleBatchM = 2", "MatmulTiling: usedCores = 1",
     "MatmulTiling: usedCoreNum 1", "dbL0C = 1,024", "dbL0C = 1 024"],
)  # fmt: skip
def test_a_field_that_cannot_be_used_is_refused(read, line):
    try:
        error = read([*dump(), line]).scenarios()[0].error
    except SimError as refusal:
        error = str(refusal)
    assert ":24:" in error or line.split()[0] in error
