"""`--exact` reaches every run of every command that times anything, and a skip is always reported."""

import json
import sys
from pathlib import Path

import pytest

from ascend_sim.cli import COMMANDS
from ascend_sim.timing import engine

SMALL = {"m": 16, "n": 16, "k": 16, "measured": {"time_us": 3}}
BEST = SMALL | {"schedule": "best"}
MODEL = {"model_type": "llama", "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
SCRIPT = "import asc\nasc.jit(lambda: asc.pipe_barrier(asc.PipeID.PIPE_ALL))[1]()\n"
FILES = {
    "in.json": SMALL,
    "best.json": BEST,
    "model.json": MODEL | {"vocab_size": 16, "intermediate_size": 16},
    "claim.json": {
        "name": "c",
        "baseline": BEST,
        "variant": {"kernel": "script.py"},
        "expect": {"speedup": {"min": 0.01}},
    },
}
LINES = [
    "matmul 16 16 16 --schedule best",
    "run in.json --explain",
    "run in.json --report report.html",
    "compare in.json best.json",
    "tune in.json --budget 2 --export tcube --export catlass -j 1",
    "sweep best.json --grid m=16 -j 1",
    "model model.json --decode 1 --tune --budget 1 -j 1",
    "exec script.py --explain",
    "claims claim.json",
    "validate best.json -j 1",
    "calibrate in.json --rounds 1 -j 1",
]


@pytest.fixture
def spy(cli, monkeypatch):
    """The `exact` of each timing. Every timeline says that a quarter of it was skipped, unless it was asked to step."""
    for name, value in FILES.items():
        Path(name).write_text(json.dumps(value))
    Path("script.py").write_text(SCRIPT)
    monkeypatch.setattr("ascend_sim.studies.pool.SECONDS_BEFORE_POOL", float("inf"))
    import ascend_sim.studies.calibrate.fit  # noqa: F401

    modes, real = [], engine.simulate

    def simulate(program, chip, exact=False, *arguments, **keywords):
        modes.append(exact)
        timeline = real(program, chip, exact, *arguments, **keywords)
        timeline.skipped = 0.0 if exact else 0.25
        return timeline

    for name, module in list(sys.modules.items()):
        if name.startswith("ascend_sim.") and vars(module).get("simulate") is real and module is not engine:
            monkeypatch.setattr(module, "simulate", simulate)
    return modes


def test_every_command_that_times_is_tried():
    assert {line.split()[0] for line in LINES} == set(COMMANDS) - {"chips", "schema"}


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("line", LINES)
def test_the_mode_reaches_every_run(cli, spy, line, exact):
    status, out, err = cli(f"{line} --exact" if exact else line)
    assert (status, set(spy)) == (0, {exact}), err
    assert ("25% of the transfers were extrapolated" in out) != exact
    if "--report" in line:
        assert ("--exact steps them all" in Path("report.html").read_text()) != exact


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
@pytest.mark.parametrize(("first", "second", "said"), [("--exact", "", "with --exact"), ("", "--exact", "without --")])
def test_a_sweep_is_not_resumed_in_the_other_mode(cli, name, first, second, said):
    assert cli(f"sweep in.json --grid m=1,2 -j 1 --out {name} {first}", SMALL)[0] == 0
    before = Path(name).read_bytes()
    status, _, err = cli(f"sweep in.json --grid m=1..3 -j 1 --out {name} {second}")
    assert (status, Path(name).read_bytes()) == (2, before) and said in err
    assert cli(f"sweep in.json --grid m=1..3 -j 1 --out {name} {first}")[0] == 0


def test_the_mode_reaches_worker_processes(cli, monkeypatch):
    """Stepping has a limit on size that the default has not, so only a worker that steps refuses this."""
    monkeypatch.setattr("ascend_sim.studies.pool.SECONDS_BEFORE_POOL", 0)
    huge = {
        "m": 16384,
        "n": 16384,
        "k": 16384,
        "schedule": {"template": "mdl", "base_m": 128, "base_n": 128, "base_k": 16},
    }
    _, out, _ = cli("sweep in.json --grid cache=cold,warm -j 2 --json --exact", huge)
    assert ["--exact" in json.loads(line)["error"] for line in out.splitlines()] == [True, True]
