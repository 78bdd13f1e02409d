"""What is said of a result, in the same words in the terminal, in a notebook and on a page."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ascend_sim.isa.findings import Finding
from ascend_sim.runner.breakdown import Breakdown, Load, buffer_budget
from ascend_sim.runner.result import Result
from ascend_sim.views.hot_lines import pipe_name
from ascend_sim.views.text import SKIPPED, TextTable, counted, label, micro, percent, place, printable, size

_CALLERS_SHOWN = 3
_SWITCHES = ("unit_flag", "preload", "shuffle_k", "static_tiling", "mix_mode")
_NEUTRAL = {
    "order": "m_first", "l2_split": 1, "l2_split_n": 1, "split_k": 1, "tail_split": "none", "resident": None,
    "repack": None,
}  # fmt: skip


def rate_unit(result: Result) -> str:
    return "TOPS" if result.macs and all(name.startswith("int") for name in result.macs) else "TFLOPS"


def rate(result: Result) -> str:
    return f"{result.tflops:.4g} {rate_unit(result)} ({percent(result.utilization)} of peak)" if result.macs else ""


def headline(result: Result) -> str:
    if not result.limit:
        return f"{printable(result.name)}: stopped on {printable(result.chip)}"
    time = f"{result.name}: {micro(result.time_us)} us on {result.chip}"
    return printable(", ".join(filter(None, [time, rate(result), f"limited by {result.limit.text}"])))


def limit_cell(result: Result) -> str:
    """The headline's limit, without its details."""
    if result.limit and result.limit.kind == "level":
        return result.limit.text
    return "turns" if result.limit and result.limit.kind == "cores_take_turns" else label(result.bound)


def _dims(sizes: Sequence[int]) -> str:
    return "x".join(map(str, sizes))


def base_block(schedule: dict[str, Any]) -> str:
    return _dims(schedule.get("l1_tile") or [schedule[f"base_{axis}"] for axis in "mnk"])


def tiling(schedule: dict[str, Any]) -> str:
    if "template" not in schedule:  # no matmul's
        return ", ".join(f"{key} {value}" for key, value in schedule.items())
    parts = [schedule["template"], f"{_dims([schedule[f'single_core_{axis}'] for axis in 'mnk'])} per block"]
    if "l1_tile" in schedule:
        parts += [f"L1 tile {base_block(schedule)}", f"L0 tile {_dims(schedule['l0_tile'])}"]
        parts.append(f"L1 stages {schedule['l1a_stages']}/{schedule['l1b_stages']}")
        l0 = [schedule[f"l0{name}_stages"] for name in "abc"]
    else:
        parts += [f"base {base_block(schedule)}", f"step_k {schedule['step_ka']}/{schedule['step_kb']}"]
        parts.append(f"depth {schedule['depth_a1']}/{schedule['depth_b1']}")
        l0 = [schedule[f"db_l0{name}"] for name in "abc"]
    parts.append(f"L0 buffers {'/'.join(map(str, l0))}")
    parts += [f"{key} {schedule[key]}" for key, plain in _NEUTRAL.items() if schedule.get(key, plain) != plain]
    parts += [f"reduce {schedule['reduce']}"] if schedule["split_k"] > 1 else []
    return ", ".join(parts + [key for key in _SWITCHES if schedule.get(key)])


class AgainstSilicon(NamedTuple):
    measured_us: float
    error: float
    of_core: bool
    """It is the core time that was measured, not the task's."""


def silicon(result: Result) -> AgainstSilicon | None:
    for key in ("time_us", "core_time_us"):
        if result.timeline and (measured := (result.measured or {}).get(key)):
            return AgainstSilicon(measured, getattr(result, key) / measured - 1, key == "core_time_us")
    return None


def finding_line(finding: Finding) -> str:
    at = f"{place(finding.file, finding.line)}: " if finding.file else ""
    message = "\n    ".join(map(printable, finding.message.splitlines()))
    if callers := [place(each.file, each.line) for each in finding.callers]:
        more = f", and {len(callers) - _CALLERS_SHOWN} more" if len(callers) > _CALLERS_SHOWN else ""
        message += f"\n    called from {', '.join(callers[:_CALLERS_SHOWN])}{more}"
    return f"{at}{finding.severity}: {finding.code}: {message}"


def _cores(load: Load) -> str:
    text = f"{load.cores_used} of {load.cores_available}"
    if load.blocks and load.waves:
        text += f"; {counted(load.blocks, 'block')} in {counted(load.waves, 'wave')}"
        text += f", {load.last_wave_blocks} in the last" if load.waves > 1 else ""
    if load.imbalance >= 0.005:
        text += f"; imbalance {load.imbalance:.0%}, the first ends {micro(load.tail_us)} us early"
    return text


def skipped_note(result: Result) -> str:
    return f"{percent(result.skipped)} of the transfers were {SKIPPED}"


def _vector_work(result: Result, parts: Breakdown) -> str:
    """What Vector spends its time on, if that is several things and matters."""
    for pipe in parts.pipes:
        if pipe.pipe == "vector" and pipe.busy_us >= 0.1 * result.time_us and len(pipe.work_us) > 1:
            return ", ".join(f"{name} {us / pipe.busy_us:.0%}" for name, us in list(pipe.work_us.items())[:5])
    return ""


def facts(result: Result) -> dict[str, str]:
    """What is said of a result besides its pipes, by heading."""
    said, parts = {}, result.breakdown
    if scored := silicon(result):
        what = " core time" if scored.of_core else ""
        said["silicon"] = f"{micro(scored.measured_us)} us{what}; estimate {scored.error:+z.1%}"
    if result.summary and result.summary.operands:
        said["operands"] = result.summary.operands
    if result.schedule:
        said["tiling"] = tiling(result.schedule) + (f" (library: {result.variant})" if result.variant else "")
    if parts:
        shares = ((limit, us / result.time_us) for limit, us in parts.critical_path_us.items() if result.cycles)
        if not result.steps:
            said["cores"] = _cores(parts.load)
        said["path"] = ", ".join(f"{label(limit)} {share:.0%}" for limit, share in shares if share >= 0.005)
        if result.limit and result.limit.kind.endswith("turns"):
            busiest = max(pipe.busy_us for pipe in parts.pipes) / result.time_us
            said["path"] += f"; no pipe is over {busiest:.0%} busy"
        if vector := _vector_work(result, parts):
            said["Vector"] = vector
        said["memory"] = (
            f"{size(parts.read_bytes)} read, {result.l2_hit_rate:.0%} from L2;"
            f" DRAM {size(parts.dram_read_bytes)} read, {size(parts.dram_written_bytes)} written"
        )
        if parts.padding_waste >= 0.005:
            said["padding"] = f"{parts.padding_waste:.0%} of the cube's work fills up fractals"
    if buffers := buffer_budget(result.program, result.hardware):
        uses = (f"{each.buffer.upper()} {size(each.used_bytes)} of {size(each.capacity_bytes)}" for each in buffers)
        said["buffers"] = ", ".join(uses)
    if result.skipped:
        said["skipped"] = skipped_note(result)
    if parts:
        said["accuracy"] = result.accuracy
    if result.check:
        verdict = "passed" if result.check.passed else "FAILED"
        said["check"] = f"{verdict}, max abs error {result.check.max_abs_error:.3g}"
    return {heading: printable(text) for heading, text in said.items()}


def pipe_names(parts: Breakdown) -> list[str]:
    """A name for each of `parts.pipes`. It says which core only where there are two kinds."""
    return [pipe_name(parts, each.core, each.pipe) for each in parts.pipes]


def steps_table(result: Result) -> TextTable:
    """Of a chain."""
    rows = []
    for step in result.steps:
        share, dram = step.time_us / (result.time_us or 1), step.timeline.traffic.dram_bytes if step.timeline else 0
        limit = "FAILED" if step.failed else limit_cell(step)
        reads = ", ".join(step.reads.values())
        rows.append(
            [step.name, micro(step.time_us), f"{share:.0%}", limit, f"{step.l2_hit_rate:.0%}", size(dram), reads]
        )
    return TextTable(("step", ">time us", ">share", "limit", ">from L2", ">DRAM", "reads"), rows, "  ", remarks=True)
