"""Writing a tuned matmul's program: which scenarios have one, and which files may be replaced."""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path

from ascend_sim.errors import SimError
from ascend_sim.importers.sources import Refused
from ascend_sim.inputs.files import write_text
from ascend_sim.inputs.guard import reserve_output
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.matmul.search.targets import CATLASS_ARCHS
from ascend_sim.studies.tune.outcome import Tuning
from ascend_sim.studies.tune.porting import CPP_TYPES, program_files
from ascend_sim.studies.tune.request import OperatorRequest, SearchRequest

PROGRAM = "matmul.asc"
_COMMENT_MARKS = {PROGRAM: "//", "CMakeLists.txt": "#"}
_EPILOGUES = ((), ("dequant",), ("dequant", "per_token_scale"))


def _lacking(scenario: Scenario, fixed: dict[str, list[object]]) -> Iterator[str]:
    """What the scenario has and the program does not."""
    checked = [dtype for dtype, cpp in CPP_TYPES.items() if cpp.host]
    if scenario.chip.arch not in CATLASS_ARCHS:
        yield f"chip: {scenario.chip.soc} (it has A2, A3, 350 and 950)"
    for name in "abc":
        operand = getattr(scenario, name)
        if operand.dtype not in checked:
            yield f"{name}.dtype: {operand.dtype} (it has {', '.join(map(str, checked))})"
        if operand.format not in (("ND",) if name == "c" else ("ND", "NZ")):
            yield f"{name}.format: {operand.format}"
        if operand.layout != "NORMAL" or operand.matrix_stride:
            yield f"{name}.layout or matrix_stride (its matrices lie one after another)"
        if operand.batch != scenario.batch_axes and (name == "c" or max(operand.batch) > 1):
            yield f"{name}.batch: {list(operand.batch)} (an input may be shared by all the products, or by none)"
    if scenario.epilogue not in _EPILOGUES or (scenario.epilogue and not scenario.a.dtype.integer):
        yield f"epilogue: [{', '.join(scenario.epilogue)}] (it has dequant and per_token_scale, for int8)"
    others = {
        "antiquant": scenario.antiquant,
        "atomic": scenario.atomic,
        "batch_mode": scenario.batch_mode,
        "c.l2: bypass": scenario.c.bypass_l2,
        "cache: dirty": scenario.cache == "dirty",
        "lists of n or k": scenario.group_shapes,
        "groups that are all empty": not scenario.m,
        "groups in an NZ A": scenario.groups and scenario.a.format == "NZ",
        "vector_per_cube: 1": 1 in fixed.get("vector_per_cube", ()),
    }
    yield from (name for name, present in others.items() if present)


def _signed(text: str, mark: str) -> str:
    digest = sha256(text.encode()).hexdigest()[:16]
    return f"{text}{mark} ascend-sim tune replaces this file only while it is unchanged ({digest}).\n"


def _is_ours(path: Path) -> bool:
    """Written by an earlier search, and not edited since."""
    try:
        text = path.read_bytes().decode()
    except (OSError, UnicodeDecodeError):
        return False
    return text == _signed(text[: text.rfind("\n", 0, -1) + 1], _COMMENT_MARKS[path.name]) and not path.is_symlink()


def _check_folder(folder: Path) -> None:
    if blocking := next((each for each in (folder, *folder.parents) if each.exists() and not each.is_dir()), None):
        raise SimError(f"emit: {blocking} is a file; name a folder")
    for path in (folder / name for name in _COMMENT_MARKS):
        if (path.exists() or path.is_symlink()) and not _is_ours(path):
            raise SimError(f"emit: {path} is yours or was edited, and would be lost; move it, or name another folder")


def folders_for(requests: Sequence[SearchRequest | OperatorRequest | Refused], folder: Path) -> list[Path]:
    """Where each search's program goes. Raises SimError, before any search, if a file of the user's is in the way."""
    names = [each.name if isinstance(each, Refused) else each.scenario.name for each in requests]
    numbered = [folder / re.sub(r"\W+", "_", f"{number} {name}")[:60] for number, name in enumerate(names, start=1)]
    folders = numbered if len(requests) > 1 else [folder]
    for own in folders:
        for name in _COMMENT_MARKS:
            reserve_output(own / name, "--emit")
        _check_folder(own)
    return folders


def check_program(request: SearchRequest | OperatorRequest) -> None:
    """Raise SimError, before the search, if no program can be written for its winner."""
    if isinstance(request, OperatorRequest) or not request.target:
        raise SimError("emit: a program is written for a matmul's target; add the target matmul-api or catlass")
    if lacking := list(_lacking(request.scenario, request.lists)):
        lines = ["emit: the program that it writes does not have", *lacking]
        raise SimError("\n  ".join([*lines, "change that, or export the settings for a kernel of your own"]))


def emit(tuning: Tuning, folder: Path) -> Path:
    """Write the winner's program and its CMake file, and return the program's path."""
    files = program_files(tuning, tuple(_COMMENT_MARKS))
    _check_folder(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SimError(f"emit: cannot make {folder}: {error.strerror}; name another folder") from None
    for name, text in files.items():
        write_text(folder / name, _signed(text, _COMMENT_MARKS[name]))
    return folder / PROGRAM
