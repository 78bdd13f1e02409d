"""Stored times that later runs are held to, with enough of their origin to say what changed since."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ascend_sim.errors import SimError
from ascend_sim.inputs.files import read_text, write_text
from ascend_sim.inputs.schema import convert
from ascend_sim.operators.chain.scenario import Step
from ascend_sim.runner.result import PIPE_KEYS, Result
from ascend_sim.version import __version__

FORMAT = 1
MAX_FILE_BYTES = 256 * 2**20
DEFAULT_TOLERANCE_PERCENT = 2.0
_PACKAGE = Path(__file__).parents[2]
_MODEL_PACKAGES = ("hardware", "isa", "timing", "lang", "matmul", "adv", "operators", "asc", "runner")
_WITHOUT_EFFECT = ("name", "chip", "measured", "accuracy", "overflow", "overflow_modes")

DottedFields = dict[str, Any]
"""Nested fields by dotted name."""
DriftStatus = Literal["same", "faster", "slower", "stopped", "missing", "new"]
Cause = Literal["scenario", "kernel", "chip", "simulator"]


class StoredResult(Struct, frozen=True, omit_defaults=True):
    name: str
    chip: str
    """A key of the baseline's `chips`."""
    time_us: Annotated[float, Meta(gt=0, le=1e15)]
    pipes_us: dict[str, float]
    scenario: DottedFields | None = None
    kernel: str | None = None
    """For a launch that has no scenario: a digest of the files its instructions came from."""
    settings: DottedFields | None = None
    """The defines and arguments of the program that launched it."""


class Baseline(Struct, frozen=True):
    format: Literal[1]
    simulator: str
    chips: dict[str, DottedFields]
    results: Annotated[list[StoredResult], Meta(min_length=1)]


class Drift(Struct, frozen=True):
    """One result against its stored twin."""

    name: str
    status: DriftStatus
    before_us: float | None = None
    now_us: float | None = None
    changed: dict[Cause, list[str]] = {}
    """What is not as it was, each with its differences."""
    pipe: tuple[str, float] | None = None
    """The pipe whose busy time moved most, and by how many microseconds."""

    @property
    def failed(self) -> bool:
        return self.status in ("slower", "stopped", "missing")


def _digest(*parts: bytes) -> str:
    return sha256(b"\0".join(parts)).hexdigest()[:12]


def _files_digest(paths: Sequence[Path]) -> str:
    return _digest(*(path.read_bytes().replace(b"\r\n", b"\n") for path in paths))


@cache
def simulator_stamp() -> str:
    """The version, and a digest of the code that decides times, since that changes between releases too."""
    sources = [path for package in _MODEL_PACKAGES for path in sorted((_PACKAGE / package).rglob("*.py"))]
    return f"{__version__}+{_files_digest(sources)}"


def _leaves(value: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, Struct):
        # Defaults are left out, so that a field added by a later release does not read as a change.
        fields = ((field, getattr(value, field.name)) for field in msgspec.structs.fields(value))
        value = {field.name: item for field, item in fields if item is not None and item != field.default}
    if isinstance(value, Mapping):
        for key, item in value.items():
            if prefix or key not in _WITHOUT_EFFECT:
                yield from _leaves(item, f"{prefix}{key}.")
    elif isinstance(value, tuple) and value and isinstance(value[0], Step):
        for number, step in enumerate(value, start=1):
            yield from ((f"{prefix}{number}.{key}", item) for key, item in _leaves(step.scenario))
            yield from _leaves(step.reads, f"{prefix}{number}.reads.") if step.reads is not None else ()
    elif isinstance(value, frozenset):
        yield from ((f"{prefix}{member}", True) for member in sorted(value))
    elif isinstance(value, tuple):
        yield prefix[:-1], msgspec.json.decode(msgspec.json.encode(value))
    else:
        yield prefix[:-1], value if isinstance(value, int | float) else str(value)


def _kernel_digest(result: Result) -> str:
    files = {Path(instruction.where[0]) for instruction, _ in result.program.census()}
    return _files_digest(sorted(path for path in files if path.is_file() and not path.is_relative_to(_PACKAGE)))


def _snapshot(results: Sequence[Result]) -> Baseline:
    chips: dict[str, DottedFields] = {}
    entries = []
    for result in results:
        settings = dict(_leaves(result.hardware))
        chip = f"{result.chip} {_digest(json.dumps(settings, sort_keys=True).encode())}"
        chips[chip] = settings
        pipes = {key: round(getattr(result, key), 6) for key in PIPE_KEYS}
        scenario = dict(_leaves(result.scenario)) if result.scenario else None
        kernel = None if scenario else _kernel_digest(result)
        entries.append(
            StoredResult(result.name, chip, round(result.time_us, 6), pipes, scenario, kernel, result.settings)
        )
    return Baseline(1, simulator_stamp(), chips, entries)


def replaceable(path: Path) -> bool:
    """Whether it is absent, empty or a baseline, in UTF-8 or UTF-16."""
    return not (path.is_file() and path.stat().st_size) or b'"simulator"' in path.read_bytes().replace(b"\0", b"")


def save_baseline(results: Sequence[Result], path: Path) -> None:
    if not results:
        raise SimError(f"{path}: nothing ran, so there is no baseline to save")
    for result in results:
        if result.failed or not result.cycles:
            raise SimError(f"{path}: not saved, because {result.name} did not run cleanly; fix it first")
    write_text(path, json.dumps(msgspec.to_builtins(_snapshot(results)), indent=1) + "\n")


def read_baseline(path: Path) -> Baseline:
    remedy = "write one with --save-baseline"
    try:
        stored = json.loads(read_text(path, MAX_FILE_BYTES, updated_by="--save-baseline"))
    except (ValueError, RecursionError) as error:
        raise SimError(f"{path}: not a baseline, which is one JSON object ({error}); {remedy}") from None
    if not isinstance(stored, dict) or not {"format", "results"} <= stored.keys():
        raise SimError(f"{path}: not a baseline, as it lacks format or results; {remedy}")
    if stored["format"] != FORMAT:
        raise SimError(
            f"{path}: format {repr(stored['format'])[:20]} is not one this release reads ({FORMAT});"
            f" upgrade ascend-sim, or {remedy}"
        )
    baseline = convert(stored, Baseline, str(path))
    for entry in baseline.results:
        if entry.scenario:
            entry.scenario.pop("overflow", None)  # 0.1 stored it, though it changes no time
        if entry.chip not in baseline.chips:
            raise SimError(f"{path}: {entry.name} names the chip {entry.chip}, which is not under chips; {remedy}")
    return baseline


def _differences(before: DottedFields, now: DottedFields) -> list[str]:
    def shown(value: Any) -> str:
        return "unset" if value is None else "[...]" if len(str(value)) > 40 else str(value)

    keys = [key for key in before | now if before.get(key) != now.get(key)]
    return [f"{key} {shown(before.get(key))} -> {shown(now.get(key))}" for key in keys]


def _changes(old: StoredResult, stored: Baseline, new: StoredResult, current: Baseline) -> dict[Cause, list[str]]:
    chips = stored.chips[old.chip], current.chips[new.chip]
    settings = [] if old.settings is None else _differences(old.settings, new.settings or {})
    found: dict[Cause, list[str]] = {
        "scenario": _differences(old.scenario or {}, new.scenario or {}),
        "kernel": [*(["its source"] if old.kernel != new.kernel else []), *settings],
        "chip": _differences(*({"soc": chip.get("soc")} for chip in chips)) or _differences(*chips),
        "simulator": [f"{stored.simulator} -> {current.simulator}"] if stored.simulator != current.simulator else [],
    }
    if new.kernel and old.time_us != new.time_us and not any(found.values()):
        found["kernel"] = ["its arguments"]
    return {cause: details for cause, details in found.items() if details}


def _twins(stored: Baseline, current: Baseline) -> tuple[list[StoredResult | None], list[StoredResult]]:
    """The stored entry of each current one, and those left over. Of equal names, the most alike pair up first."""
    waiting: dict[str, list[StoredResult]] = {}
    for entry in stored.results:
        waiting.setdefault(entry.name, []).append(entry)
    twins: list[StoredResult | None] = [None] * len(current.results)
    for same_soc, same_scenario in ((True, True), (True, False), (False, True), (False, False)):
        for index, new in enumerate(current.results):
            for old in [] if twins[index] else waiting.get(new.name, []):
                socs_agree = stored.chips[old.chip].get("soc") == current.chips[new.chip]["soc"]
                if (socs_agree or not same_soc) and (old.scenario == new.scenario or not same_scenario):
                    twins[index] = old
                    waiting[new.name].remove(old)
                    break
    return twins, [entry for entries in waiting.values() for entry in entries]


def compare_to_baseline(
    results: Sequence[Result], stored: Baseline, tolerance_percent: float = DEFAULT_TOLERANCE_PERCENT
) -> list[Drift]:
    """A drift per result, then one per stored result that did not run: a rename must not slip past the guard."""
    current = _snapshot(results)
    twins, missing = _twins(stored, current)
    drifts = []
    for old, new, result in zip(twins, current.results, results):
        if old is None:
            drifts.append(Drift(new.name, "new", now_us=new.time_us))
        elif result.failed or not new.time_us:
            drifts.append(Drift(new.name, "stopped", old.time_us, changed=_changes(old, stored, new, current)))
        else:
            percent = 100 * (new.time_us / old.time_us - 1)
            status: DriftStatus = "same" if abs(percent) <= tolerance_percent else "slower" if percent > 0 else "faster"
            moves = [(key, time - old.pipes_us.get(key, time)) for key, time in new.pipes_us.items()]
            pipe = max(moves, key=lambda move: move[1] * percent)
            changed = _changes(old, stored, new, current)
            drifts.append(
                Drift(new.name, status, old.time_us, new.time_us, changed, pipe if pipe[1] * percent > 0 else None)
            )
    return drifts + [Drift(entry.name, "missing", entry.time_us) for entry in missing]
