"""A second operator, added as the recipe says: one file of its own, and one entry in the registry."""

import json
from typing import Literal, NamedTuple

import numpy as np
import pytest
from click.testing import CliRunner

import ascend_sim as sim
from ascend_sim.cli import command
from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.inputs.schema import Positive, convert
from ascend_sim.isa.program import Core
from ascend_sim.lang.matrices import compute, move
from ascend_sim.lang.queues import TQue
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.tensors import GlobalTensor, TPosition
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.numerics.memories import GlobalMemory
from ascend_sim.operators import registry
from ascend_sim.operators.protocol import Loaded
from ascend_sim.operators.registry import parse_scenario
from ascend_sim.operators.run import run_scenario
from ascend_sim.operators.scenario import BaseScenario, BaseScenarioFile
from ascend_sim.runner.result import Check, OperatorSummary
from ascend_sim.studies.explain import explain
from ascend_sim.studies.schemas import json_schema
from ascend_sim.views.terminal import result_lines


class AddFile(BaseScenarioFile, frozen=True, kw_only=True):
    op: Literal["row_add"]
    rows: Positive
    columns: Positive


class AddScenario(BaseScenario, frozen=True, kw_only=True):
    rows: int
    columns: int


class AddPlan(NamedTuple):
    chip: Chip
    shape: tuple[int, int]
    cores: int


class AddOperator:
    """z = x + y in float32. The vector cores take the rows in turn."""

    keys = AddFile
    search_space = None
    operation = "add"

    def parse(self, mapping, folder, chip):
        file = convert(mapping, AddFile, "scenario")
        common = file.common_fields(f"add {file.rows}x{file.columns}", folder, chip)
        return AddScenario(**common, schedule=file.schedule, rows=file.rows, columns=file.columns)

    def resolve(self, scenario, stepped):
        return AddPlan(scenario.chip, (scenario.rows, scenario.columns), min(scenario.rows, scenario.chip.vector_cores))

    def record(self, plan, device):
        recorder, (rows, columns) = Recorder(device), plan.shape
        x, y, z = (GlobalTensor(recorder.allocate(name, FLOAT32, rows * columns), FLOAT32) for name in "xyz")
        for index in range(plan.cores):
            with recorder.start(Core(plan.chip.vector_kind, *divmod(index, plan.chip.vectors_per_cube))):
                pipe, inputs, outputs = TPipe(), TQue(TPosition.VECIN), TQue(TPosition.VECOUT)
                pipe.init_buffer(inputs, 2, FLOAT32.bytes_of(2 * columns))
                pipe.init_buffer(outputs, 2, FLOAT32.bytes_of(columns))
                for start in range(index * columns, rows * columns, plan.cores * columns):
                    both, total = inputs.alloc_tensor(FLOAT32), outputs.alloc_tensor(FLOAT32)
                    left, right = both.nd(1, columns), both[columns:].nd(1, columns)
                    move(left, x[start:].nd(1, columns))
                    move(right, y[start:].nd(1, columns))
                    inputs.enque(both)
                    inputs.deque(FLOAT32)
                    compute(self.operation, total.nd(1, columns), left, right)
                    inputs.free_tensor(both)
                    outputs.enque(total)
                    move(z[start:].nd(1, columns), outputs.deque(FLOAT32).nd(1, columns))
                    outputs.free_tensor(total)
        return recorder.program

    def load(self, plan, device, inputs):
        program = self.record(plan, device)
        memory, view = GlobalMemory(program), GlobalTensor(0, FLOAT32).nd(*plan.shape)
        x, y, z = program.allocations
        for tensor in (x, y):
            memory.fill(view, tensor.address, inputs[tensor.name])
        return Loaded(program, memory, lambda: memory.codes(view, z.address))

    def seeded_inputs(self, plan):
        return dict(zip("xy", np.random.default_rng(0).random((2, *plan.shape), np.float32)))

    def compare_with_reference(self, plan, inputs, output):
        error = float(np.abs(output - (inputs["x"].astype(np.float64) + inputs["y"])).max())
        return Check(error <= 2**-23, error)

    def summary(self, plan, program):
        return OperatorSummary()


ADD = {"op": "RowAdd", "chip": "910B3", "rows": 100, "columns": 512, "measured": {"time_us": 5}}


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(registry, "OPERATORS", [*registry.OPERATORS, AddOperator()])


def test_a_new_operator_is_timed_checked_and_printed():
    timed, checked = (run_scenario(parse_scenario(ADD), check=check) for check in (False, True))
    assert checked.check.passed and checked.cycles == timed.cycles
    assert timed.breakdown.read_bytes == 2 * timed.breakdown.written_bytes == 2 * 100 * 512 * 4
    assert timed.as_dict()["measured"] == {"time_us": 5} and timed.as_dict()["workspace_size"] == 0
    printed = "\n".join(result_lines(checked))
    assert printed.startswith("add 100x512") and f"{timed.time_us:.2f} us" in printed and "passed" in printed


def test_a_new_operator_computes_a_callers_inputs():
    x = np.arange(100 * 512, dtype=np.float32).reshape(100, 512)
    np.testing.assert_array_equal(run_scenario(parse_scenario(ADD), {"x": x, "y": x}).output, 2 * x)


def test_a_new_operator_reaches_the_public_calls_and_the_schema(tmp_path):
    path = tmp_path / "add.json"
    path.write_text(json.dumps(ADD))
    printed = CliRunner().invoke(command, ["run", str(path), "--check", "--json", "--set", "rows=50"])
    assert printed.exit_code == 0, printed.output
    assert json.loads(printed.stdout)["cycles"] == sim.run(ADD | {"rows": 50}).cycles
    assert "add 100x512" in sim.run(path)._repr_html_()
    assert "rows" in json_schema("scenario")["$defs"]["AddFile"]["required"]
    with pytest.raises(SimError, match="row_add has no schedules to search"):
        sim.run(ADD | {"schedule": "best"})


def test_a_wrong_operator_fails_its_check(monkeypatch):
    monkeypatch.setattr(AddOperator, "operation", "mul")
    assert run_scenario(parse_scenario(ADD), check=True).failed


def test_an_operator_with_no_search_space_is_explained_by_doublings():
    explanation = explain(run_scenario(parse_scenario(ADD)), jobs=1)
    assert not explanation.advice and explanation.doubling[0].speedup > 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"op": "row_ad"}, "scenario.op: unknown value 'row_ad'.*row_add"),
        ({"op": ["matmul"]}, r"scenario.op: \['matmul'\] is not allowed"),
        ({"k": 3}, "scenario: unknown key 'k'"),
        ({"rows": None}, "rows is missing"),
    ],
)
def test_each_operator_has_its_own_keys(changes, message):
    with pytest.raises(SimError, match=message):
        parse_scenario(ADD | changes)


def test_a_scenario_without_an_op_is_a_matmul():
    assert run_scenario(parse_scenario({"m": 16, "n": 32, "k": 48, "op": None})).macs.total() == 16 * 32 * 48


def test_a_new_operator_is_swept_compared_and_held_to_a_claim(tmp_path):
    rows = sim.sweep(ADD, rows=[40, 41], jobs=1).rows
    assert [row["cycles"] for row in rows] == [sim.run(ADD | {"rows": count}).cycles for count in (40, 41)]
    assert [(row["busy_cores"], row["cores"]) for row in rows] == [(40, 40)] * 2
    assert sim.compare(ADD, changes={"rows": 50}).rows[1]["changes"] == "rows 100 -> 50"
    both = {key: ADD[key] for key in ("op", "rows", "columns")}
    expect = {"speedup": {"min": 1.01}, "equal_outputs": True}
    claim = {"name": "clock", "both": both, "variant": {"chip": {"clock_mhz": 3000}}, "expect": expect}
    (tmp_path / "claim.json").write_text(json.dumps(claim))
    assert [(row["status"], row["why"]) for row in sim.check_claims(tmp_path / "claim.json").rows] == [("holds", "")]
