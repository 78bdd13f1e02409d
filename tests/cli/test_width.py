"""What the main commands print fits a terminal of 80 columns, and leads with the answer."""

import json
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascend_sim
from ascend_sim import asc
from ascend_sim.cli import COMMANDS
from ascend_sim.runner.limit import RunLimit
from ascend_sim.views.text import WIDTH, TextTable, Verbatim, as_text

EXAMPLES = Path(__file__).parents[2] / "examples"
CHIPS = "--chip A2 --chip A3 --chip 350"
LONG_NAME = "the second projection of the feed-forward block of layer 17, in decode"
SMALL = {"name": LONG_NAME, "m": 64, "n": 256, "k": 256, "measured": {"time_us": 9}}
MODEL = {
    "model_type": "qwen3_moe", "hidden_size": 256, "intermediate_size": 512, "moe_intermediate_size": 128,
    "num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 128, "vocab_size": 512,
    "num_experts": 4, "num_experts_per_tok": 2,
}  # fmt: skip
FIRST_LINES = {
    "matmul 128 512 512 --explain --text-timeline": r"us on Ascend910B1",
    "matmul 128 512 512 --dtype int8 --c-dtype bf16 --epilogue dequant,gelu --check": r"us on Ascend910B1",
    f"matmul 128 512 512 {CHIPS} --check": "128x512x512",
    "run in.json": LONG_NAME,
    "run in.json other.json --check": "time us",
    "run examples/operators/chain.yaml": r"us on|time us",
    "compare in.json --set b.format=NZ --set schedule.base_n=32": LONG_NAME,
    "compare other.json --set cache=warm": "faster|tie",
    "tune in.json --budget 4 -j1": LONG_NAME,
    f"sweep other.json --grid m=16,272 --grid cache=cold,warm --grid b.format=ND,NZ {CHIPS} -j1": " us",
    f"model config.json --decode 4 {CHIPS} --dtype float16 --dtype int8 -j1": "qwen3_moe",
    "model config.json --input 16 --output 2 --quant w8a8-static --chip 950PR_9589 -j1": "TTFT",
    "exec examples/vector_add.py --explain": "",
    "exec examples/broken_kernel.py": "",
    "claims --only l0c-accumulation-32": r"1 claim in",
    "chips --all": "family",
    **{f"{name} --help": "Usage" for name in ("", *COMMANDS)},
}


@pytest.fixture
def files(cli):
    shutil.copytree(EXAMPLES, "examples")
    Path("in.json").write_text(json.dumps(SMALL))
    Path("other.json").write_text(json.dumps({"m": 64, "n": 256, "k": 512}))
    Path("config.json").write_text(json.dumps(MODEL))


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("line", FIRST_LINES)
def test_a_command_fits_and_leads_with_its_answer(cli, line):
    status, out, _ = cli(line)
    assert status == ("broken" in line)
    assert [each for each in out.splitlines() if len(each) > WIDTH] == []
    assert re.search(FIRST_LINES[line], out.splitlines()[0])


@pytest.mark.usefixtures("files")
def test_model_names_the_chip_as_it_was_typed_and_takes_set(cli):
    line = "model config.json --decode 4 --chip A3 -j1"
    outs = [cli(each)[1] for each in (line, f"{line} --set chip.dram_gbps=1%")]
    plain, starved = (float(re.search(r"^A3 bfloat16 +([\d.]+)$", each, re.MULTILINE)[1]) for each in outs)
    matmuls = [json.loads(each) for each in cli(f"{line} --json")[1].splitlines()]
    assert plain == pytest.approx(sum(each["time_us"] * each["layers"] for each in matmuls) / 1000, abs=1e-3)
    assert starved > 2 * plain and "910_9382" not in outs[0]
    assert "only the chip" in cli(f"{line} --set schedule.base_k=64")[2]


@pytest.mark.parametrize(
    ("line", "way_out"),
    [
        ("matmul 64 64 64 --dtype int8 --c-dtype bf16", "epilogue: [dequant]"),
        ("tune 64 64 64", "{m: 256"),
        ("model llama-3-8b", "config.json"),
    ],
)
def test_a_newcomers_first_try_is_shown_the_way(cli, line, way_out):
    status, _, err = cli(line)
    assert status == 2 and way_out in err


@pytest.mark.usefixtures("files")
def test_a_race_is_told_right_under_the_headline(cli):
    assert re.search(r"limited by .*\n  FAILED   1 error \(race\)", cli("exec examples/broken_kernel.py")[1])


def test_the_table_and_compare_name_the_limit_as_the_headline_does():
    result = ascend_sim.run({"m": 64, "n": 256, "k": 256})
    result.limit = RunLimit("level", ("cube", "mte2"), "Cube and MTE2")
    verdict, _, table = repr(ascend_sim.compare(result, result)).rpartition("\n\n")
    assert "still limited by Cube and MTE2" in " ".join(verdict.split()) and "Cube and MTE2" in table


def test_a_call_of_the_vector_library_is_pointed_to():
    with pytest.raises(AttributeError, match=r"did you mean adv\.broadcast"):
        _ = asc.broadcast


def test_a_stopped_kernel_is_not_buried_under_the_traceback_that_it_causes(cli):
    kernel = "@asc.jit\ndef hang():\n    asc.wait_flag(asc.HardEvent.MTE2_V, 0)\n"
    Path("hang.py").write_text(f"import asc\n{kernel}hang[1]()\nassert False, 'y is wrong'\n")
    status, out, err = cli("exec hang.py")
    assert status == 1 and "deadlock" in out and "y is wrong" in " ".join(err.split()) and "Traceback" not in err


def test_a_matmul_says_how_its_operands_are_stored(cli):
    assert "A MxK ND float16, B KxN ND float16, C MxN ND float32" in cli("matmul 64 64 64")[1]
    assert "B NxK NZ" in cli("matmul 64 64 64 --transpose-b --nz b")[1]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 20), min_size=2, max_size=14), st.integers(0, 60), st.booleans())
def test_a_table_of_any_width_fits_and_loses_no_cell(widths, name_width, remarks):
    rows = [[f"<{row}.{at}>" + "x" * width for at, width in enumerate([name_width, *widths])] for row in range(2)]
    text = as_text([TextTable([f"h{at}" for at in range(len(rows[0]))], rows, remarks=remarks)])
    assert max(map(len, text.splitlines())) <= WIDTH
    assert all(cell in text for row in rows for cell in row)


def test_prose_is_wrapped_and_code_to_paste_is_not():
    line = "wait 12.50 us " * 9
    assert as_text([Verbatim(line)]) == line
    assert all(len(each) <= WIDTH and not each.endswith("12.50") for each in as_text([line]).splitlines())


def test_no_message_points_into_the_checkout():
    for path in Path(ascend_sim.__file__).parent.rglob("*.py"):
        code = re.sub(r'""".*?"""', "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
        assert not re.findall(r"""["'][^"'\n]*[ "'](?:docs|scripts|configs)/""", code), path
