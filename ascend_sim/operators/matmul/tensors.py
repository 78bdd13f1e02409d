"""From a scenario to its workload: which tensors there are, and how each is stored."""

from functools import cache

from msgspec.structs import replace

from ascend_sim.hardware.dtypes import FLOAT32, UINT64
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.operators.matmul.scenario import ROW_AXIS, Scenario, StoredMatrix
from ascend_sim.operators.matmul.support import interleaved, output_columns, problem_of, stored_b
from ascend_sim.operators.matmul.workload import MatmulWorkload, TensorSpec


def _matrices(operand: StoredMatrix, spec: TensorSpec) -> TensorSpec:
    return spec._replace(
        abreast=interleaved(operand),
        stride=operand.matrix_stride,
        row_axis=ROW_AXIS.get(operand.layout, -2),
        transposed=operand.transposed,
        column_major=operand.format == "COLUMN_MAJOR",
    )


def _tensors(scenario: Scenario, problem: Problem) -> dict[str, TensorSpec]:
    a, b, c, stages = scenario.a, scenario.b, scenario.c, scenario.epilogue
    m, n, k, columns = scenario.m, scenario.n, scenario.k, output_columns(scenario)
    # Groups lie one below another in A and C, and each has its own weights and rows of N.
    per_weight, per_output = ((len(scenario.groups),),) * 2 if scenario.groups else (b.batch, c.batch)
    left = TensorSpec(problem.a, m, k, a.batch, warm=scenario.cache != "cold")
    right = TensorSpec(stored_b(scenario), n, k, per_weight, warm=scenario.cache == "warm")
    tensors = {"a": _matrices(a, left), "b": _matrices(b, right)}
    for name, spec, layout in zip(("a_scale", "b_scale"), (left, right), problem.inputs[2:]):
        tensors[name] = spec._replace(layout=layout)
    tensors["c"] = _matrices(c, TensorSpec(problem.c, m, columns, c.batch))
    vectors = {
        "bias": (scenario.bias, n, per_output),
        "scale": (FLOAT32 if "dequant" in stages else UINT64 if problem.quant else None, n, per_output),
        "per_token_scale": (FLOAT32 if "per_token_scale" in stages else None, m, c.batch),
        "requant_scale": (FLOAT32 if "requant" in stages else None, columns, per_output),
        "antiquant_scale": (a.dtype if scenario.antiquant else None, n, per_weight),
        "antiquant_offset": (a.dtype if scenario.antiquant else None, n, per_weight),
    }
    for name, (dtype, length, leading) in vectors.items():
        if dtype:
            tensors[name] = TensorSpec(Layout(dtype, length), 1, length, leading)
    return tensors


def workload_of(scenario: Scenario) -> MatmulWorkload:
    """Raises SimError if the chip lacks its types or formats."""
    problem = problem_of(scenario)

    @cache
    def alone(m: int, n: int, k: int) -> MatmulWorkload:
        return workload_of(replace(scenario, op="matmul", groups=None, group_shapes=None, m=m, n=n, k=k))

    groups = scenario.groups or ()
    return MatmulWorkload(
        scenario.chip,
        problem,
        _tensors(scenario, problem),
        groups,
        scenario.batch_axes,
        scenario.epilogue,
        scenario.relu,
        scenario.atomic,
        tuple(alone(m, n, k) for m, (n, k) in zip(groups, scenario.group_shapes or ())),
    )
