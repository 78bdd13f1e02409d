"""The CSV files of `msprof op`, with its column names and units."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.inputs.files import whole_file
from ascend_sim.isa.program import Core
from ascend_sim.runner.result import Result
from ascend_sim.runner.traffic import traffic_by_path
from ascend_sim.views.selection import timeline_of
from ascend_sim.views.text import printable

CsvRow = dict[str, str | float | None]
FILES = ("OpBasicInfo.csv", "PipeUtilization.csv", "Memory.csv", "L2Cache.csv")
GB, KB = 2**30, 2**10
_PIPES = {
    "aic": (Pipe.CUBE, Pipe.SCALAR, Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIXPIPE),
    "aiv": (Pipe.VECTOR, Pipe.SCALAR, Pipe.MTE2, Pipe.MTE3),
}
_ROUTES = ("GM_to_L1", "L1_to_GM", "L0C_to_L1", "L0C_to_GM", "GM_to_UB", "UB_to_GM")


class _CoreRows:
    """One core's row of each file. The columns of the other kind of core, and what is not modelled, are None."""

    def __init__(self, result: Result, core: Core) -> None:
        self._result, self._core, self._chip = result, core, result.hardware
        self._run = timeline_of(result).runs[core]
        self._us = self._chip.microseconds(self._run.end)
        self._moved = traffic_by_path(result.program.on(core))

    def _bytes(self, source: str | None = None, destination: str | None = None) -> int:
        routes = self._moved.items()
        return sum(each.size_bytes for (a, b), each in routes if source in (a, None) and destination in (b, None))

    def _through(self, pipe: Pipe) -> tuple[int, int]:
        """Transfers and bytes."""
        own = {route for route, (carrier, _) in self._chip.routes.items() if carrier is pipe}
        moved = [each for route, each in self._moved.items() if route in own]
        return sum(each.transfers for each in moved), sum(each.size_bytes for each in moved)

    def _busy_us(self, pipe: Pipe) -> float:
        return self._chip.microseconds(self._run.profiled(pipe))

    def _ratio(self, pipe: Pipe) -> float:
        return self._busy_us(pipe) / self._us if self._us else 0.0

    def _rate(self, size_bytes: int, us: float | None = None) -> float:
        us = self._us if us is None else us
        return size_bytes / GB / us * 1e6 if us else 0.0

    def _row(self, cube: CsvRow, vector: CsvRow) -> CsvRow:
        core, times = self._core, {"time(us)": self._us, "total_cycles": round(self._run.end)}
        if core.kind is CoreKind.COUPLED:
            return {f"aic_{key}": value for key, value in (times | cube | vector).items() if "fixpipe" not in key}
        on_vector = core.kind is CoreKind.VECTOR
        row: CsvRow = {"block_id": core.group, "sub_block_id": f"vector{core.sub}" if on_vector else "cube0"}
        for prefix, values, own in (("aic", cube, not on_vector), ("aiv", vector, on_vector)):
            row |= {f"{prefix}_{key}": value if own else None for key, value in (times | values).items()}
        return row

    def pipe_utilization(self) -> CsvRow:
        halves: list[CsvRow] = [{}, {}]
        for half, pipes in zip(halves, _PIPES.values()):
            for pipe in pipes:
                name = "vec" if pipe is Pipe.VECTOR else pipe.key
                half |= {f"{name}_time(us)": self._busy_us(pipe), f"{name}_ratio": self._ratio(pipe)}
                if pipe not in (Pipe.CUBE, Pipe.VECTOR, Pipe.SCALAR):
                    half[f"{name}_active_bw(GB/s)"] = self._rate(self._through(pipe)[1], self._busy_us(pipe))
            half["icache_miss_rate"] = None
        return self._row(*halves)

    def memory(self) -> CsvRow:
        main = {"main_mem_read": self._bytes("gm"), "main_mem_write": self._bytes(None, "gm")}
        sizes = (
            {"l1_read": self._bytes("l1"), "l1_write": self._bytes(None, "l1")} | main,
            {"ub_to_gm": self._bytes("ub", "gm"), "gm_to_ub": self._bytes("gm", "ub")} | main,
        )
        halves: list[CsvRow] = [{f"{name}_bw(GB/s)": self._rate(size) for name, size in each.items()} for each in sizes]
        for half, pipes in zip(halves, ((Pipe.MTE1, Pipe.MTE2, Pipe.MTE3), (Pipe.MTE2, Pipe.MTE3))):
            for pipe in pipes:
                half |= {f"{pipe.key}_instructions": self._through(pipe)[0], f"{pipe.key}_ratio": self._ratio(pipe)}
        row = self._row(*halves)
        row["read_main_memory_datas(KB)"] = main["main_mem_read"] / KB
        row["write_main_memory_datas(KB)"] = main["main_mem_write"] / KB
        for name in _ROUTES:
            source, destination = map(Space, name.lower().split("_to_"))
            size, route = self._bytes(source, destination), self._chip.routes.get((source, destination))
            usage = 100 * size / route[1].bytes_per_cycle / self._run.end if route and size else 0.0
            suffix = "(estimate)" if name == "L1_to_GM" else ""
            row |= {f"{name}_datas(KB){suffix}": size / KB, f"{name}_bw_usage_rate(%){suffix}": usage}
        return row

    def l2_cache(self) -> CsvRow:
        """Hits are counted over the whole chip, so each core's lines are split at that one rate."""
        lines, rate = self._bytes("gm") / self._chip.l2_fill_bytes, self._result.l2_hit_rate
        block: CsvRow = {"write_cache_hit": None, "write_cache_miss_allocate": None}
        block |= {"r0_read_cache_hit": round(lines * rate), "r0_read_cache_miss_allocate": round(lines * (1 - rate))}
        block |= {"r1_read_cache_hit": 0, "r1_read_cache_miss_allocate": 0, "write_hit_rate(%)": None}
        block |= {"read_hit_rate(%)": 100 * rate if lines else None, "total_hit_rate(%)": None}
        return self._row(block, block)


def _basic_info(result: Result) -> CsvRow:
    cores, chip = timeline_of(result).runs, result.hardware
    vectors = sum(core.kind is CoreKind.VECTOR for core in cores)
    cubes = len(cores) - vectors
    kind = "AiCore" if chip.coupled else "mix" if cubes and vectors else "cube" if cubes else "vector"
    row: CsvRow = {"Op Name": result.name, "Op Type": kind, "Task Duration(us)": result.time_us}
    row["Block Dim"] = cubes or vectors
    if not chip.coupled:
        row["Mix Block Dim"] = vectors if kind == "mix" else None
    return row | {"Device Id": 0, "Pid": None} | dict.fromkeys(("Current Freq", "Rated Freq"), round(chip.clock_mhz))


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        # The format quotes nothing, and a spreadsheet must not take a name for a formula.
        text = re.sub(r'[,;"]', " ", printable(value)).strip()
        return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
    return "NA" if value is None else f"{value:.6f}" if isinstance(value, float) else str(value)


def _csv(rows: list[CsvRow]) -> str:
    lines = [list(rows[0]), *([_cell(value) for value in row.values()] for row in rows)]
    return "".join(",".join(line) + ",\n" for line in lines)


def profile_files(result: Result) -> dict[str, str]:
    cores = [_CoreRows(result, core) for core in timeline_of(result).runs]
    by_core = (_CoreRows.pipe_utilization, _CoreRows.memory, _CoreRows.l2_cache)
    tables = [[_basic_info(result)], *([row(core) for core in cores] for row in by_core)]
    return dict(zip(FILES, map(_csv, tables), strict=True))


def profile_folders(names: Sequence[str], folder: Path) -> list[Path]:
    """Several results go to `folder/<name>/<launch index>/`, as msprof files them."""
    numbered = [folder / re.sub(r"\W+", "_", name)[:60] / str(index) for index, name in enumerate(names)]
    return [folder] if len(names) == 1 else numbered


def write_profile(results: Sequence[Result], folder: Path) -> None:
    """Each step of a chain is a launch of its own."""
    results = [launch for result in results for launch in result.steps or [result]]
    for result, own in zip(results, profile_folders([result.name for result in results], folder)):
        files = profile_files(result)
        try:
            own.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SimError(f"{own}: cannot write: {error.strerror}; choose another folder") from None
        with ExitStack() as stack:
            for name, text in files.items():
                stack.enter_context(whole_file(own / name)).write_bytes(text.encode())
