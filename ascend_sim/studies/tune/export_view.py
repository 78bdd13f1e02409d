"""A tuned schedule as text to paste: a scenario, TCubeTiling settings, or CATLASS tile shapes."""

from typing import Any

import msgspec
import yaml
from msgspec.structs import asdict, replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip, soc_names
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import DType
from ascend_sim.matmul.schedule import Schedule
from ascend_sim.operators.matmul.scenario import OperandFile, Scenario, ScenarioFile, StoredMatrix
from ascend_sim.operators.matmul.search import Candidate
from ascend_sim.operators.matmul.search.export import as_catlass, as_matmul_api
from ascend_sim.operators.registry import operator_named
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.studies.tune.outcome import AnyTrial, Trial
from ascend_sim.studies.tune.timing import Timed, time_scenario
from ascend_sim.views.text import printable

_OUTSIDE_DEFAULTS = {
    "l2_split": 1, "l2_split_n": 1, "tail_split": "none", "split_k": 1, "resident": None, "repack": None,
    "scale_k": None, "handoff": None, "mix_mode": False, "preload": False, "shuffle_k": False, "static_tiling": False,
}  # fmt: skip


def _differences(changed: dict[str, Any], original: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in changed.items() if value != original.get(key)}


def _chip(chip: Chip) -> Any:
    """A built-in chip's name, with what differs from it; any other chip in full. No other file is needed."""
    fields = msgspec.to_builtins(chip, order="sorted")
    if chip.soc not in soc_names():
        return fields
    changes = _differences(fields, msgspec.to_builtins(load_chip(chip.soc), order="sorted"))
    return {"extends": chip.soc, **changes} if changes else chip.soc


def _operand(operand: StoredMatrix, scenario: Scenario) -> dict[str, Any]:
    fields = {key: getattr(operand, key, None) for key in OperandFile.__struct_fields__}
    fields |= {"dtype": operand.dtype.name, "l2": "bypass" if operand.bypass_l2 else "normal"}
    fields["batch"] = list(operand.batch) if operand.batch != scenario.batch_axes else None
    return _differences(fields, asdict(OperandFile()))


def _operator_keys(scenario: BaseScenario) -> dict[str, Any]:
    """Those that differ from their defaults. A type goes by its name."""
    defaults = {each.name: each.default for each in msgspec.structs.fields(operator_named(scenario.op).keys)}
    values = {key: getattr(scenario, key, None) for key in defaults} | {"chip": _chip(scenario.chip), "schedule": None}
    return _differences(
        {key: value.name if isinstance(value, DType) else value for key, value in values.items()}, defaults
    )


def _matmul_keys(scenario: Scenario) -> dict[str, Any]:
    fields = {key: getattr(scenario, key, None) for key in ScenarioFile.__struct_fields__}
    fields |= {side: _operand(getattr(scenario, side), scenario) for side in "abc"}
    fields |= {"chip": _chip(scenario.chip), "bias": scenario.bias and scenario.bias.name}
    fields |= {"m": None if scenario.groups else scenario.m, "batch": scenario.batch_axes or None}
    if scenario.group_shapes:
        fields["n"], fields["k"] = zip(*scenario.group_shapes)
    return _differences(fields, asdict(ScenarioFile(n=0, k=0)))


def scenario_yaml(winner: AnyTrial) -> str:
    stated = _matmul_keys(winner.scenario) if isinstance(winner, Trial) else _operator_keys(winner.scenario)
    stated.pop("schedule", None)
    stated["schedule"] = winner.schedule  # the longest key reads best last
    plain = msgspec.to_builtins({key: value for key, value in stated.items() if value is not None})
    return yaml.safe_dump(plain, sort_keys=False, default_flow_style=None, allow_unicode=True, width=116)


def _timed_as(winner: Trial, schedule: Schedule | None, target: str) -> Trial:
    if schedule is None:
        return winner
    try:
        port = Candidate.of(replace(winner.scenario, schedule=schedule))
    except SimError as error:
        raise SimError(f"the winner has no {target} form; search again with that template fixed ({error})") from None
    timed = time_scenario(port.scenario, winner.exact)
    if not isinstance(timed, Timed):
        raise SimError(f"the winner's {target} form breaks {timed}; search again with that template fixed")
    return Trial.of(port, timed)


def _heading(winner: Trial, port: Trial) -> list[str]:
    scenario, tiling = port.scenario, port.tiling
    shape = f"{scenario.m}x{scenario.n}x{scenario.k} {scenario.a.dtype} on {printable(scenario.chip.soc)}"
    other = f" in this form; the winner itself takes {winner.time_us:.2f} us" if port.cycles != winner.cycles else ""
    assumed: dict[str, Any] = {"template": tiling.template, "unit_flag": tiling.unit_flag, "order": tiling.order}
    if tiling.order not in ("m_first", "n_first"):
        assumed |= {"order_window": tiling.order_window, "order_direction": tiling.order_direction}
    assumed |= {key: getattr(tiling, key) for key, usual in _OUTSIDE_DEFAULTS.items() if getattr(tiling, key) != usual}
    assumed |= {"reduce": tiling.reduce} if tiling.split_k > 1 else {}
    assumed |= {f"{side}.l2": "bypass" for side in "ab" if getattr(scenario, side).bypass_l2}
    return [
        f"// {shape}: {port.time_us:.2f} us{other}",
        f"// The kernel deals blocks round-robin to {tiling.used_core_num} cores, with",
        "//   " + ", ".join(f"{key}: {str(value).lower()}" for key, value in assumed.items()),
    ]


def tcube_tiling(winner: Trial) -> str:
    port = _timed_as(winner, as_matmul_api(winner.tiling), "TCubeTiling")
    scenario, tiling = port.scenario, port.tiling
    a, b = scenario.a, scenario.b
    fields = {
        "usedCoreNum": tiling.used_core_num,
        "M": (a.transposed and a.pitch) or scenario.m,
        "N": (not b.transposed and b.pitch) or scenario.n,
        "Ka": (not a.transposed and a.pitch) or scenario.k,
        "Kb": (b.transposed and b.pitch) or scenario.k,
        **{f"singleCore{axis.upper()}": getattr(tiling, f"single_core_{axis}") for axis in "mnk"},
        **{f"base{axis.upper()}": getattr(tiling, f"base_{axis}") for axis in "mnk"},
        **dict(zip(("depthA1", "depthB1"), tiling.depth)),
        **dict(zip(("stepM", "stepN", "stepKa", "stepKb"), (tiling.step_m, tiling.step_n, *tiling.step_k))),
        **dict(zip(("dbL0A", "dbL0B", "dbL0C"), (*tiling.l0_stages, tiling.l0c_stages))),
        "iterateOrder": tiling.iterate_order,
        "isBias": int(scenario.bias is not None),
    }
    lines = ["optiling::TCubeTiling tiling;", *(f"tiling.set_{name}({value});" for name, value in fields.items())]
    return "\n".join([*_heading(winner, port), *lines, ""])


def catlass_shapes(winner: Trial) -> str:
    port = _timed_as(winner, as_catlass(winner.tiling), "CATLASS")
    tiling = port.tiling
    stages = zip(("L1A", "L1B", "L0A", "L0B", "L0C"), (*tiling.l1_stages, *tiling.l0_stages, tiling.l0c_stages))
    switches = {"UNIT_FLAG": tiling.unit_flag, "SHUFFLE_K": tiling.shuffle_k}
    lines = [
        f"using L1TileShape = GemmShape<{tiling.tile_m}, {tiling.tile_n}, {tiling.panel_k[0]}>;",
        f"using L0TileShape = GemmShape<{tiling.base_m}, {tiling.base_n}, {tiling.base_k}>;",
        *(f"constexpr uint32_t {level}_STAGES = {count};" for level, count in stages),
        *(f"constexpr bool ENABLE_{name} = {str(on).lower()};" for name, on in switches.items()),
    ]
    if tiling.order == "swizzle":
        swizzle = f"GemmIdentityBlockSwizzle<{tiling.order_window}, {tiling.order_direction}>"
        lines.append(f"using BlockScheduler = Gemm::Block::{swizzle};")
    return "\n".join([*_heading(winner, port), *lines, ""])
