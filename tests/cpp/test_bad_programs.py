"""Whatever a C++ program does, the simulator survives and names the line."""

import json
import linecache
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "programs" / "bad.asc"


def run(tmp_path, *words):
    done = subprocess.run(
        [sys.executable, "-m", "ascend_sim", "exec", SOURCE, "--json", *words],
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())
    for pid in filter(str.isdigit, done.stderr.splitlines()):
        status = Path(f"/proc/{pid}/status")
        assert not status.exists() or "zombie" in status.read_text()
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def mark(place):
    return linecache.getline(place["file"], place["line"]).rpartition("// ")[2].strip()


@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [
        ("null", "crash", "null"),
        ("recursion", "crash", "endless recursion"),
        ("abort", "crash", "uncaught exception"),
        ("host-memory", "crash", "out of memory"),
        ("device-memory", "crash", "of device memory"),
        ("long-copy", "crash", "bytes 0 to 512 of data, which has 256"),
        ("spin", "timeout", "endless loop"),
        ("copy-forever", "timeout", "endless loop"),
        ("host-spin", "timeout", "endless loop"),
        ("raw-read", "out_of_bounds", "reads bytes 288 to 292 of data"),
        ("raw-write", "out_of_bounds", "stores to bytes -4 to 0 of data"),
        ("no-queue", "queue_misuse", "InitBuffer"),
    ],
)
def test_a_fault_is_a_finding_at_its_line(tmp_path, fault, code, words):
    status, (result,), _ = run(tmp_path, "--timeout", "2" if code == "timeout" else "60", "--", fault)
    (finding,) = result["findings"]
    assert (status, finding["code"], finding["severity"], mark(finding)) == (1, code, "error", fault)
    assert words in finding["message"]
    if fault == "null":
        assert mark(finding["callers"][0]) == "calls null"


@pytest.mark.parametrize("fault", ["freed", "host-pointer"])
def test_a_kernel_reaches_only_live_device_memory(tmp_path, fault):
    status, (result,), _ = run(tmp_path, fault)
    assert [(status, each["code"], mark(each)) for each in result["findings"]] == [(1, "out_of_bounds", "load")]


@pytest.mark.parametrize(
    ("fault", "code"), [("divide", "division_by_zero"), ("cube", "no_path"), ("padding", "out_of_bounds")]
)
def test_what_the_chip_lets_pass_is_a_warning(tmp_path, fault, code):
    status, (result,), _ = run(tmp_path, fault)
    found = [(each["code"], each["severity"], mark(each)) for each in result["findings"]]
    assert status == 0 and (code, "warning", fault) in found


def test_the_programs_own_failure_is_status_1(tmp_path):
    status, results, errors = run(tmp_path, "status")
    assert (status, results) == (1, []) and "exited with status 3" in errors


def test_a_process_that_the_program_started_ends_with_it(tmp_path):
    status, _, errors = run(tmp_path, "orphan")
    assert status == 0 and len(list(filter(str.isdigit, errors.splitlines()))) == 2


def test_it_stops_after_so_many_launches(tmp_path):
    assert len(run(tmp_path, "thrice")[1]) == 3
    status, results, _ = run(tmp_path, "--launches", "2", "thrice")
    assert (status, len(results)) == (0, 2)
