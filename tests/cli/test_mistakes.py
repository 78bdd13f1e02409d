"""What newcomers really type: it works, or the refusal says what to type instead."""

import json
import sys
from pathlib import Path

import pytest

from ascend_sim.views.text import WIDTH

SHAPE = {"m": 16, "n": 256, "k": 256}
CLAIM = {"name": "nz", "both": SHAPE, "variant": {"b": {"format": "NZ"}}, "expect": {"speedup": {"min": 1}}}


@pytest.mark.parametrize(
    ("line", "record", "way_out"),
    [
        ("run in.json", SHAPE | {"baseM": 128}, "as schedule.base_m"),
        ("run in.json --set dram_gbps=800", SHAPE, "as chip.dram_gbps"),
        ("sweep in.json --grid base_n=128,256", SHAPE, "as schedule.base_n"),
        ("claims in.json", CLAIM | {"speedup": {"min": 1}}, "as expect.speedup"),
        ("run in.json", SHAPE | {"b.format": "NZ"}, "nest it as b: {format: ...}"),
        ("run in.json", SHAPE | {"out_dtype": "half"}, "did you mean c.dtype?"),
        ("tune in.json --allow b.format=ND,NZ", SHAPE, "vary it with sweep"),
        ("claims in.json", CLAIM | {"expect": {"speedup": 1.1}}, "its keys are min, max"),
        ("run in.json", SHAPE | {"m": [16, 32]}, "give one value"),
        ("run in.json", SHAPE | {"schedule": {"l1_tile": "128x256x256"}}, "in brackets"),
        ("sweep in.json --grid m=16:64:16 -j1", SHAPE, "a range such as 16..64"),
        ("sweep in.json --grid m=16,32 n=64,128", SHAPE, "repeat the option"),
        ("run in.json", CLAIM, "`ascend-sim claims`"),
        ("sweep in.json --grid m=16", {"model_type": "llama"}, "`ascend-sim model`"),
        ("run in.json", {"ph": "X"}, "kernel_details.csv"),
        ("run kernel.asc", SHAPE, "`ascend-sim exec`"),
        ("exec in.json", SHAPE, "`ascend-sim run`"),
        ("claims in.json", SHAPE, "variant: {scenario: FILE}"),
        ("run PipeUtilization.csv", SHAPE, "--card"),
        ("run profile", SHAPE, "such as profile/output/kernel_details.csv"),
        ("model Qwen/Qwen2.5-7B", SHAPE, "download the model's config.json"),
    ],
)
def test_a_refusal_shows_the_way(cli, line, record, way_out):
    Path("profile/output").mkdir(parents=True)
    Path("profile/output/kernel_details.csv").touch()
    status, out, err = cli(line, record)
    assert status == 2 and way_out in " ".join((out + err).split())


@pytest.mark.parametrize("allow", ["schedule.base_n=64,128", "base_n=[64,128]", "base_n=64..128:64"])
def test_tune_takes_choices_as_the_other_options_do(cli, allow):
    found = json.loads(cli(f"tune in.json --allow {allow} --only --json -j1", SHAPE)[1])
    assert sorted(each["schedule"]["base_n"] for each in found["search"]["top"]) == [64, 128]


def test_a_bias_may_be_true_or_false(cli):
    biases = (True, "float32", False, None)
    out = cli("run in.json --json", *(SHAPE | {"bias": each} for each in biases))[1]
    true, typed, false, absent = (json.loads(each)["cycles"] for each in out.splitlines())
    assert true == typed != false == absent


@pytest.mark.parametrize("line", ["run in.json --set shape=1", f"run in.json --report {'long/' * 8}x.html"])
def test_an_error_is_wrapped_on_a_terminal_and_whole_in_a_log(cli, monkeypatch, line):
    whole = cli(line, SHAPE)[2]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = cli(line)[2]
    shown = shown[shown.lower().index("error:") :].partition("\x1b")[0]
    assert max(map(len, shown.splitlines())) <= WIDTH < max(map(len, whole.splitlines()))
    assert " ".join(shown.split()) in " ".join(whole.split())
