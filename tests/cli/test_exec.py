import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from ascend_sim.cli import command

EXAMPLES = Path(__file__).parents[2] / "examples"
SCRIPT = """\
import os, sys
import asc.lib.runtime as rt
import asc.runtime.config as config
from asc.language.core.struct import Field, Struct
import asc

@asc.jit(always_compile=True)
def idle(n: asc.ConstExpr[int]):
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)

if __name__ == "__main__":
    config.set_platform(config.Backend("Model"), "Ascend910B2")
    print("arguments", sys.argv[1:])
    os.write(1, b"from C\\n")
    idle[1, rt.current_stream()](1)
    idle[2](2)
    assert len(sys.argv) == 1
"""


def execute(*arguments):
    return CliRunner().invoke(command, ["exec", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def script(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    return tmp_path / "script.py"


def test_a_script_that_raises_still_gives_its_results_as_pure_json(script):
    line = [sys.executable, "-m", "ascend_sim", "exec", script, "--json", "--chip", "910B4", "--", "-r", "Model"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 1
    assert [json.loads(each)["chip"] for each in done.stdout.splitlines()] == ["Ascend910B4"] * 2
    for words in ("arguments ['-r', 'Model']", "from C", "line 17", "AssertionError"):
        assert words in done.stderr
    assert "runpy" not in done.stderr


def test_asc_is_bound_for_the_run_only(script, monkeypatch):
    monkeypatch.setitem(sys.modules, "asc", real := object())
    done = execute(script)
    assert done.exit_code == 0
    assert done.stdout.count("Ascend910B2") == 2
    assert sys.modules["asc"] is real
    assert "asc.lib" not in sys.modules


def test_an_error_finding_fails_the_run_and_a_missing_script_is_bad_input(tmp_path):
    (tmp_path / "hang.py").write_text("import asc\nasc.jit(lambda: asc.wait_flag(asc.HardEvent.V_S))[1]()\n")
    done = execute(tmp_path / "hang.py", "--json")
    assert (done.exit_code, json.loads(done.stdout)["findings"][0]["line"]) == (1, 2)
    assert execute(tmp_path / "none.py").exit_code == 2


def test_the_vector_example_is_clean():
    done = execute(EXAMPLES / "vector_add.py", "--json")
    assert (done.exit_code, json.loads(done.stdout)["findings"]) == (0, [])


def test_the_matmul_example_gains_from_its_second_buffers():
    runs = [
        execute(EXAMPLES / "double_buffered_matmul.py", "--json", "--", "--size=512", f"--stages={n}") for n in (1, 2)
    ]
    single, double = (json.loads(each.stdout) for each in runs)
    assert [each.exit_code for each in runs] == [0, 0]
    assert single["findings"] == double["findings"] == []
    assert double["cycles"] < single["cycles"]


TESTS = """\
import asc, pytest
import asc.lib.runtime as rt
from asc.runtime import config

@asc.jit
def mark(data):
    data.set_value(0, 7)

@pytest.mark.parametrize("platform, cores", [("Ascend910B1", 24), ("Ascend910B3", 20)])
def test_mark(platform, cores):
    config.set_platform(config.Backend.Model, platform)
    assert rt.get_soc_version() is config.Platform(platform)
    assert rt.device_info(rt.DeviceModuleType.RT_MODULE_TYPE_AICORE, rt.DeviceInfoType.INFO_TYPE_CORE_NUM) == cores
    mark[1](data := bytearray(32))
    assert data[0] == 7 and cores == 24
"""


def test_a_file_of_tests_with_no_main_is_run_by_pytest(tmp_path):
    (tmp_path / "test_marks.py").write_text(TESTS)
    line = [sys.executable, "-m", "ascend_sim", "exec", "test_marks.py", "--json"]
    done = subprocess.run(line, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 1 and "1 failed, 1 passed" in done.stderr
    assert len([json.loads(each) for each in done.stdout.splitlines()]) == 2


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["cpp/custom_operator"], "sim.load_operator"),
        (["cpp/launch_project"], "name its sources"),
        (["cpp/launch_project/tiling.h"], "a header is no program"),
        (["cpp/vector_add.asc", "-O2"], "only -I and -D"),
        (["cpp/vector_add.asc", "--npu-arch=dav-2201"], "--chip"),
        (["cpp/vector_add.asc", "--timeout", "nan"], "timeout: nan"),
    ],
)
def test_what_is_typed_for_a_compiler_is_refused_with_a_way_out(cli, words, said):
    status, _, errors = cli(["exec", str(EXAMPLES / words[0]), *words[1:]])
    assert status == 2 and said in errors


def test_a_name_that_the_console_cannot_show_is_escaped(tmp_path):
    (file := tmp_path / "case.yaml").write_text("{name: 查询, m: 8, n: 8, k: 8}", encoding="utf-8")
    line, console = [sys.executable, "-m", "ascend_sim", "run", file], os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert subprocess.run(line, capture_output=True, env=console, check=True).stdout.startswith(b"\\u67e5")


def test_ctrl_c_names_the_line_that_was_running(cli):
    Path("stuck.py").write_text(
        "import asc\ndef helper():\n    raise KeyboardInterrupt\nasc.jit(lambda: helper())[1]()\n"
    )
    status, _, errors = cli("exec stuck.py")
    assert status == 130 and "line 3, in helper" in errors
