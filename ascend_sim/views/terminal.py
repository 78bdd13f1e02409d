"""A result as the terminal shows it: the answer, then the reasons. Many results make one table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.findings import Finding
from ascend_sim.runner.breakdown import Breakdown, Load, PipeTime, buffer_budget
from ascend_sim.runner.result import Result
from ascend_sim.views.hot_lines import hot_sections, pipe_name
from ascend_sim.views.text import (
    SKIPPED,
    WIDTH,
    Section,
    TextTable,
    as_text,
    counted,
    label,
    micro,
    percent,
    place,
    printable,
    size,
    wrapped,
)

_CALLERS_SHOWN = 3
_SWITCHES = ("unit_flag", "preload", "shuffle_k", "static_tiling", "mix_mode")
_NEUTRAL = {
    "order": "m_first", "l2_split": 1, "l2_split_n": 1, "split_k": 1, "tail_split": "none", "resident": None,
    "repack": None,
}  # fmt: skip


def rate_unit(result: Result) -> str:
    return "TOPS" if result.macs and all(name.startswith("int") for name in result.macs) else "TFLOPS"


def _rate(result: Result) -> str:
    return f"{result.tflops:.4g} {rate_unit(result)} ({percent(result.utilization)} of peak)" if result.macs else ""


def headline(result: Result) -> str:
    if not result.limit:
        return f"{printable(result.name)}: stopped on {printable(result.chip)}"
    time = f"{result.name}: {micro(result.time_us)} us on {result.chip}"
    return printable(", ".join(filter(None, [time, _rate(result), f"limited by {result.limit.text}"])))


def headline_lines(result: Result) -> list[str]:
    """What does not fit goes on a second line: the rate if cube and vector take turns, else the limit's details."""
    line = headline(result)
    if not result.limit or len(line) <= WIDTH:
        return [line]
    if result.limit.kind == "cores_take_turns" and (rate := _rate(result)):
        return [line.replace(f", {rate}", ""), f"  {rate}"]
    rest = result.limit.text.partition(" ")[2]
    return [line.removesuffix(f" {rest}"), f"  {rest}"] if rest else [line]


def _limit_cell(result: Result) -> str:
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


def _skipped(result: Result) -> str:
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
        said["skipped"] = _skipped(result)
    if parts:
        said["accuracy"] = result.accuracy
    if result.check:
        verdict = "passed" if result.check.passed else "FAILED"
        said["check"] = f"{verdict}, max abs error {result.check.max_abs_error:.3g}"
    return {heading: printable(text) for heading, text in said.items()}


def pipe_names(parts: Breakdown) -> list[str]:
    """A name for each of `parts.pipes`. It says which core only where there are two kinds."""
    return [pipe_name(parts, each.core, each.pipe) for each in parts.pipes]


def _bar(share: float, width: int = 18) -> str:
    filled = min(width, round(share * width))
    return "#" * filled + "." * (width - filled)


def _longest_wait(pipe: PipeTime, time_us: float) -> str:
    waits: defaultdict[str, float] = defaultdict(float)
    for stall in pipe.stalls:
        other = stall.set_on.removeprefix("its ").removeprefix("both ").replace("all vector", "vector")
        waits[other or label(stall.set_by)] += stall.us / time_us
    longest = max(waits, key=waits.__getitem__)
    return f"  {waits[longest]:3.0%} waits for {longest}" if waits[longest] >= 0.05 else ""


def _pipe_bars(result: Result, parts: Breakdown) -> Iterator[str]:
    names = pipe_names(parts)
    for name, each in zip(names, parts.pipes):
        pipe = Pipe[each.pipe.upper()]
        share = each.busy_us / result.time_us
        line = f"  {name:{max(8, *map(len, names))}} {_bar(share)} {share:4.0%} {micro(each.busy_us):>8} us"
        reported = result.cores_of(pipe)[0].kind == each.core
        if reported and not result.steps and result.pipe_us(pipe) > 1.01 * each.busy_us:
            line += f" ({micro(result.pipe_us(pipe))} in msprof)"
        if reported and (measured := (result.measured or {}).get(f"{each.pipe}_us")):
            line += f"  silicon {micro(measured)}"
        elif each.stalls and not line.endswith(")"):
            line += _longest_wait(each, result.time_us)
        yield line


def _core_bars(times: list[float]) -> Iterator[str]:
    """Neighbours with one length of bar share a line, which gives the longest of their times."""
    yield "  load per core"
    for drawn, alike in groupby(range(len(times)), key=lambda core: _bar(times[core] / max(times))):
        cores = list(alike)
        span = f"{cores[0]}-{cores[-1]}" if len(cores) > 1 else str(cores[0])
        yield f"  {span:>8} {drawn} {micro(max(times[core] for core in cores)):>14} us"


def steps_table(result: Result) -> TextTable:
    """Of a chain."""
    rows = []
    for step in result.steps:
        share, dram = step.time_us / (result.time_us or 1), step.timeline.traffic.dram_bytes if step.timeline else 0
        limit = "FAILED" if step.failed else _limit_cell(step)
        reads = ", ".join(step.reads.values())
        rows.append(
            [step.name, micro(step.time_us), f"{share:.0%}", limit, f"{step.l2_hit_rate:.0%}", size(dram), reads]
        )
    return TextTable(("step", ">time us", ">share", "limit", ">from L2", ">DRAM", "reads"), rows, "  ")


def result_lines(result: Result, hot_lines: int = 8) -> Iterator[str]:
    yield from headline_lines(result)
    if result.steps:
        yield from as_text([steps_table(result)]).splitlines()
    if (parts := result.breakdown) and result.cycles:
        yield from _pipe_bars(result, parts)
    for heading, text in facts(result).items():
        yield from wrapped(text, f"  {heading:8} ")
    if parts and result.summary and result.summary.grouped and any(parts.load.core_us):
        yield from _core_bars(parts.load.core_us)
    if hot := as_text(hot_sections(result, hot_lines)):
        yield from hot.splitlines()
        yield from [""] if result.findings else []
    yield from map(finding_line, result.findings)


class ResultRow(NamedTuple):
    """What a table keeps of a result, so that the result itself can be let go."""

    cells: dict[str, str]
    notes: list[str]
    accuracy: str | None = None


_COLUMNS = (
    "name", "chip", ">time us", ">silicon us", ">error", ">TFLOPS", ">TOPS", ">of peak", "limit", ">cores", "tile",
    "check",
)  # fmt: skip


def refused_row(name: str) -> ResultRow:
    return ResultRow({"name": name, "limit": "refused"}, [])


def result_row(result: Result) -> ResultRow:
    cells = {"name": result.name, "chip": result.chip.removeprefix("Ascend"), "limit": "stopped"}
    if parts := result.breakdown:
        cells["time us"], cells["limit"] = micro(result.time_us), _limit_cell(result)
        cells["cores"] = f"{parts.load.cores_used}/{parts.load.cores_available}"
    if result.macs and parts:
        cells[rate_unit(result)] = f"{result.tflops:.{1 if result.tflops >= 10 else 3}f}"
        cells["of peak"] = percent(result.utilization)
    if scored := silicon(result):
        cells["silicon us"] = ("core " if scored.of_core else "") + micro(scored.measured_us)
        cells["error"] = f"{scored.error:+z.1%}"
    if result.schedule and "template" in result.schedule:
        cells["tile"] = f"{result.schedule['template']} {base_block(result.schedule)}"
    if result.check:
        cells["check"] = "passed" if result.check.passed else "FAILED"
    notes = [finding_line(finding) for finding in result.findings]
    if result.skipped:
        notes.append(_skipped(result))
    return ResultRow(cells, notes, result.accuracy if parts else None)


def results_table(rows: Sequence[ResultRow]) -> TextTable:
    """Without the columns that no row fills."""
    headers = [header for header in _COLUMNS if any(header.removeprefix(">") in row.cells for row in rows)]
    return TextTable(headers, [[row.cells.get(header.removeprefix(">"), "") for header in headers] for row in rows])


def table_sections(rows: Sequence[ResultRow]) -> Iterator[Section]:
    yield results_table(rows)
    yield from (f"accuracy: {printable(text)}" for text in dict.fromkeys(row.accuracy for row in rows) if text)
    several_chips = len({row.cells["chip"] for row in rows if "chip" in row.cells}) > 1
    for row in rows:
        name = printable(row.cells["name"] + (f" on {row.cells.get('chip')}" if several_chips else ""))
        yield from (f"{name}: {note}" for note in row.notes)
