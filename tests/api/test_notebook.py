"""The studies' Python calls agree with their commands, and their outcomes show in a notebook."""

import ast
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import ascend_sim as sim
from ascend_sim.cli import COMMANDS, command
from ascend_sim.runner import run as runner

ROOT = Path(__file__).parents[2]
NAME = "<script>$x_$"
SMALL = {"name": NAME, "m": 32, "n": 64, "k": 256}
MODEL = {"model_type": "llama", "hidden_size": 64, "num_hidden_layers": 3, "num_attention_heads": 1}
MODEL |= {"vocab_size": 64, "intermediate_size": 64}
CLAIM = {"name": NAME, "both": SMALL, "variant": {"k": 16}, "expect": {"speedup": {"min": 1.001}}}
STUDIES = {
    "run": lambda **more: sim.run([SMALL, "in.json"], **more),
    "compare": lambda **more: sim.compare(SMALL, changes={"k": 512}, **more),
    "explain": lambda **more: sim.explain(SMALL, jobs=1, **more),
    "sweep": lambda **more: sim.sweep(SMALL, m=[0, 16, 32], jobs=1, **more),
    "sweep of cases": lambda **more: sim.sweep(SMALL, a=["float16", "no such type"], jobs=1, **more),
    "tune": lambda **more: sim.tune(SMALL, budget=3, jobs=1, **more),
    "model": lambda **more: sim.model(MODEL, decode=[1, 2], chip=["A2", 350], jobs=1, **more),
    "check_claims": lambda **more: sim.check_claims("claim.json", **more),
    "chips": sim.chips,
}
RELEASED = """
    ascend_sim:MxComparison ascend_sim:Result ascend_sim:SimError ascend_sim:Tuning ascend_sim:__version__
    ascend_sim:batch_matmul ascend_sim:check_claims ascend_sim:compare_mx ascend_sim:dequantize_mx ascend_sim:tune
    ascend_sim:grouped_matmul ascend_sim:matmul ascend_sim:quant_words ascend_sim:quantize_mx ascend_sim:run
    ascend_sim.asc:simulate ascend_sim.asc:repeat ascend_sim.asc:template ascend_sim.asc.adv ascend_sim.asc.lib.host
    ascend_sim.asc.lib.runtime ascend_sim.asc.runtime.config ascend_sim.studies.claims.verdicts:check_claims
    ascend_sim.studies.explain:explain ascend_sim.api:compare_mx ascend_sim.api:grouped_matmul
    ascend_sim.hardware.units:Space ascend_sim.studies.claims.kernels.l0c_accumulation:sum_in_l0c
    ascend_sim.studies.claims.kernels.l0c_accumulation:sum_on_vector ascend_sim.studies.claims.kernels.tile:operands
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in (("in", SMALL), ("model", MODEL), ("claim", CLAIM)):
        Path(f"{name}.json").write_text(json.dumps(value))


def printed(line):
    return CliRunner().invoke(command, line.split(), catch_exceptions=False).stdout


@pytest.mark.parametrize("name", STUDIES)
def test_an_outcome_has_plain_rows_escaped_html_and_a_figure(name):
    outcome = STUDIES[name]()
    assert outcome.rows and all(type(row) is dict for row in outcome.rows)
    assert len(json.loads(json.dumps(outcome.rows))) == len(outcome.rows)
    assert "<table" in outcome._repr_html_() and "<script" not in outcome._repr_html_()
    if name not in ("chips", "check_claims"):
        assert isinstance(figure := outcome.plot(), Figure) and figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", [name for name in STUDIES if name != "chips"])
def test_exact_reaches_every_run(name, monkeypatch):
    modes, real = set(), runner.simulate

    def simulate(program, chip, exact=False, *arguments, **keywords):
        modes.add(exact)
        return real(program, chip, exact, *arguments, **keywords)

    monkeypatch.setattr(runner, "simulate", simulate)
    STUDIES[name](exact=True)
    assert modes == {True}


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("run", "run in.json in.json"),
        ("compare", "compare in.json --set k=512"),
        ("sweep", "sweep in.json --grid m=0,16,32 -j 1"),
        ("model", "model model.json --decode 1 --decode 2 --chip A2 --chip 350 -j 1"),
        ("check_claims", "claims claim.json"),
        ("chips", "chips --all"),
    ],
)
def test_an_outcome_prints_as_its_command(name, line):
    assert f"{STUDIES[name]()}\n" == printed(line)


def test_rows_hold_the_times_of_single_runs():
    times = [pytest.approx(sim.run(SMALL | {"m": m}).time_us, abs=1e-6) for m in (16, 48)]
    for values in ([16, 48], (16, 48), range(16, 49, 32), np.array([16, 48]), [np.int64(16), 48], "16..48:32"):
        assert [row["time_us"] for row in sim.sweep("in.json", m=values, jobs=1).rows] == times
    first, second = sim.compare([sim.run(SMALL | {"m": 16}), SMALL | {"m": 48}]).rows
    assert [first["time_us"], second["time_us"]] == times and "m 16 -> 48" in second["changes"]
    assert (first["speedup"], second["speedup"]) == (None, pytest.approx(first["time_us"] / second["time_us"], 1e-5))
    tuning = STUDIES["tune"]()
    assert isinstance(tuning, sim.Tuning) and tuning.rows[0]["time_us"] == pytest.approx(tuning.result.time_us)
    (doubled,) = (row for row in STUDIES["explain"]().rows if row["title"] == "DRAM bandwidth")
    wider = {"extends": "A2", "dram_gbps": 2 * sim.chips("A2")[0].dram_gbps}
    same_schedule = SMALL | {"schedule": sim.run(SMALL).schedule}
    assert doubled["time_us"] == pytest.approx(sim.run(same_schedule, chip=wider).time_us, abs=1e-6)


def test_a_numpy_type_stands_for_its_name():
    assert sim.sweep(SMALL, a=[np.int8]).rows == sim.sweep(SMALL, a="int8").rows
    assert sim.run(SMALL | {"a": np.int8}).cycles == sim.run(SMALL | {"a": "int8"}).cycles
    assert {row["dtype"] for row in sim.model(MODEL, decode=1, dtype=np.int8).rows} == {"int8"}


def test_a_sweep_takes_chips_in_every_form():
    Path("mine.yaml").write_text("extends: 910B4")
    chips = ["910B4", "mine.yaml", Path("mine.yaml"), {"extends": "910B4"}, *sim.chips("910B4")]
    assert [row["cycles"] for row in sim.sweep(SMALL, chip=chips).rows] == [sim.run(SMALL, chip="910B4").cycles] * 5


def test_a_timeline_and_a_trace_are_the_commands():
    printed("run in.json --cores 0 --window 1:2 --timeline a.svg --trace a.json")
    sim.draw_timeline(result := sim.run(SMALL), "b.svg", cores=0, window=(1, 2))
    sim.write_trace(result, "b.json", cores=[0], window=(1, 2))
    assert [Path(f"a.{kind}").read_bytes() == Path(f"b.{kind}").read_bytes() for kind in ("svg", "json")] == [True] * 2
    assert result.plot(window=(1, 2)).axes[-1].get_xlim() == (1, 2)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: sim.run([SMALL, SMALL | {"k": 0}]), "scenario.k"),
        (lambda: sim.run([SMALL], {}), "for one scenario"),
        (lambda: sim.run(ROOT / "examples" / "ladder.yaml"), "pass it in a list"),
        (lambda: sim.compare(SMALL), "two scenarios or more"),
        (lambda: sim.compare(sim.run(SMALL), SMALL, chip="350"), "pass its scenario"),
        (lambda: sim.explain(sim.run(SMALL), chip="350"), "pass its scenario"),
        (lambda: sim.sweep(SMALL, mm=[1]), "did you mean m"),
        (lambda: sim.sweep(SMALL, m=[0]), "every point was refused"),
        (lambda: sim.sweep(SMALL, m=[object()]), "not plain data"),
        (lambda: sim.sweep(SMALL, m=range(10**12)), "past the limit"),
        (lambda: Path("x.csv").symlink_to("in.json") or sim.sweep("in.json", m=1, out="x.csv"), "also an input"),
        (lambda: sim.model(MODEL, tp=0), "model.tp"),
        (lambda: sim.model(MODEL, weights="zz"), "model.weights"),
        (lambda: sim.draw_timeline(sim.run(SMALL), "x.txt"), ".png"),
        (lambda: sim.compare(SMALL, changes="b.format=NZ"), "changes: .* not a mapping"),
        (lambda: sim.sweep(SMALL, [16, 32]), "grid: .* not a mapping"),
        (lambda: sim.draw_timeline(SMALL, "x.png"), "not a result"),
        (lambda: sim.draw_timeline([], "x.png"), "1 to 16"),
        (lambda: sim.write_trace(sim.run(SMALL), "x.json", cores=99), "choose from 0"),
        (lambda: sim.run(SMALL).plot(window=(3, 1)), "rising pair"),
    ],
)
def test_bad_input_is_named(call, said):
    with pytest.raises(sim.SimError, match=said):
        call()


def test_the_top_level_shows_only_documented_names():
    assert dir(sim) == sorted(sim.__all__)
    for name in set(sim.__all__) - {"__version__"}:
        assert inspect.getdoc(getattr(sim, name)), name


def test_the_released_import_paths_work_and_no_subpackage_hides_a_call():
    check = "import ascend_sim.matmul.loop, ascend_sim.asc; from ascend_sim import matmul; assert callable(matmul)"
    subprocess.run([sys.executable, "-c", check], check=True)
    assert all(map(resolve_name, RELEASED.split()))


def test_docs_and_examples_import_only_top_level_names():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    texts = [path.read_text() for path in (ROOT / "examples").rglob("*.py")]
    texts += [text for page in pages for text in re.findall(r"^```python\n(.*?)^```", page.read_text(), re.S | re.M)]
    nodes = [node for text in texts for node in ast.walk(ast.parse(text))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert {name.split(".")[1] for name in modules if name.startswith("ascend_sim.")} <= {"asc"}


@pytest.mark.parametrize("name", COMMANDS)
def test_the_line_of_help_is_how_the_commands_own_help_starts(name):
    assert COMMANDS[name].rstrip(".") in " ".join(printed(f"{name} --help").split())


def test_run_keeps_a_measurement_as_given_and_compare_only_on_its_own_chip():
    scenario = SMALL | {"chip": "910B3", "measured": {"time_us": 7}}
    assert sim.run(scenario, chip="350").measured == sim.run([scenario], chip="350")[0].measured == {"time_us": 7}
    for given in (scenario, sim.run(scenario).scenario):
        assert [row["measured_us"] for row in sim.compare(given, chip=["910B3", "350"]).rows] == [7, None]
