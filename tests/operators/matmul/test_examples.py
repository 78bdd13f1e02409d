import runpy
from pathlib import Path

import ascend_sim as sim
from ascend_sim.inputs.files import read_records

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "examples" / "operators"


def test_aswt_cuts_the_mxfp4_sample_up_for_all_cores():
    default, aswt = (sim.run(each, check=True) for each in read_records(EXAMPLES / "mxfp4.yaml"))
    assert not default.failed and not aswt.failed
    assert [load.macs for load in default.core_load if load.macs] == [256 * 256 * 1024] * 2
    assert [load.macs for load in aswt.core_load] == [64 * 64 * 1024] * 32
    assert aswt.core_time_us < default.core_time_us


def test_the_python_examples(capsys):
    for name in ("mxfp4.py", "grouped.py"):
        runpy.run_path(EXAMPLES / name)
    printed = capsys.readouterr().out
    assert "aswt keeps 32 cores busy" in printed
    assert "equal results: True" in printed


def test_the_features_page_is_current():
    script = runpy.run_path(ROOT / "scripts" / "features.py")
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run python scripts/features.py"
