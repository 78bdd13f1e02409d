"""Finding a chip: by family, by SoC, in a user's YAML file, or as changes to one of those."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any

import msgspec
import yaml

from ascend_sim.errors import SimError, way_out
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.sanity import check_chip
from ascend_sim.hardware.upgrade import upgraded
from ascend_sim.inputs.files import read_records
from ascend_sim.inputs.schema import convert, fold, lookup, overlay

ChipSpec = Chip | str | int | PathLike[str] | Mapping[str, Any]
DEFAULT_CHIP = "A2"
MAX_EXTENDS = 16
_BETWEEN_CORES = ("cross_core_cycles", "mixed_start_cycles")
_SOLD_AS = {r"910b|\d+[a-z]*a2": "A2", r"910c|91093|\d+[a-z]*a3": "A3", "91095": "950"}
"""Folded names of products and series, each with its family."""
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the folder inside the package; a checkout has it beside.
CONFIGS = next(folder for folder in (_PACKAGE / "configs", _PACKAGE.parent / "configs") if folder.is_dir())


def _short(name: object) -> str:
    return fold(name).removeprefix("ascend").removeprefix("atlas")


@cache
def _family_file(stem: str) -> dict[str, Any]:
    """Without the checks for users' files, which take as long as the reading. A test holds it to them."""
    return dict(yaml.load((CONFIGS / f"{stem}.yaml").read_text("utf-8"), yaml.CSafeLoader))


@cache
def _families() -> list[str]:
    return sorted(path.stem for path in CONFIGS.glob("*.yaml"))


def _socs(stem: str) -> dict[str, dict[str, Any]]:
    file = _family_file(stem)
    return {file["soc"]: {}} | dict(file.get("variants", {}))


def soc_names() -> list[str]:
    return [soc for stem in _families() for soc in _socs(stem)]


def _built_in(name: str) -> dict[str, Any]:
    if _short(name) in _families():
        return _family_file(_short(name))
    for stem in reversed(_families()):
        if _short(name) not in fold((CONFIGS / f"{stem}.yaml").read_text("utf-8")):
            continue  # parsing a file takes longer than a small run
        for soc, changes in _socs(stem).items():
            if _short(soc) == _short(name):
                return overlay(_family_file(stem), {**changes, "soc": soc})
    names = [stem.upper() for stem in _families()] + [soc.removeprefix("Ascend") for soc in soc_names()]
    hint = way_out(name.removeprefix("Ascend"), names)
    hint = hint if hint.endswith("?") else "give a family, a SoC or a .yaml file"
    if family := next((family for pattern, family in _SOLD_AS.items() if re.fullmatch(pattern, _short(name))), None):
        hint = f"did you mean {family}?"
    elif "," in name:
        hint = "name one chip, and repeat --chip for several"
    raise SimError(f"chip: unknown chip {name[:60]!r}; {hint} (`ascend-sim chips --all` lists them)")


def is_chip_file(spec: object) -> bool:
    return isinstance(spec, PathLike) or str(spec).lower().endswith((".yaml", ".yml", ".json"))


def _without_blanks(changes: Mapping[Any, Any], inherited: Mapping[Any, Any]) -> dict[Any, Any]:
    """A key left blank inherits. One that is not inherited stays, to be refused if it is unknown."""
    stated = {}
    for key, value in changes.items():
        below = lookup(inherited, key)
        if value is not None or below is None:
            nested = isinstance(value, Mapping) and isinstance(below, Mapping)
            stated[key] = _without_blanks(value, below) if nested else value
    return stated


def _flatten(spec: Any, folder: Path, depth: int) -> dict[str, Any]:
    if depth > MAX_EXTENDS:
        raise SimError(f"chip.extends: more than {MAX_EXTENDS} levels; does a file extend itself?")
    if isinstance(spec, Chip):
        return dict(msgspec.to_builtins(spec))
    if isinstance(spec, Mapping):
        own = spec
    elif is_chip_file(spec):
        path = folder / expanduser(str(spec).replace("\\", "/"))
        own, *others = read_records(path)
        if others or not isinstance(own, Mapping):
            raise SimError(f"{path}: a chip file is one mapping; start from `extends: A2`")
        folder = path.parent
    else:
        own = _built_in(str(spec))
    parent = lookup(own, "extends")
    changes = {key: value for key, value in own.items() if fold(key) not in ("extends", "variants")}
    if parent is None:
        return dict(upgraded(changes, {}))
    inherited = _flatten(parent, folder, depth + 1)
    if lookup(changes, "accuracy") is not None:  # a measured error is replaced whole, never mixed
        inherited.pop("accuracy", None)
    return overlay(inherited, _without_blanks(upgraded(changes, inherited), inherited))


def _build(spec: ChipSpec, folder: Path) -> Chip:
    fields = _flatten(spec, folder, 0)
    if isinstance(spec, Mapping) and lookup(fields, "family") is None:
        raise SimError("chip: a mapping needs a chip to start from; add `extends: A2`")
    # Vector cores come in pairs with cube cores, so their number can only be checked.
    stated = [fields.pop(key) for key in list(fields) if fold(key) == "vectorcores"]
    chip = convert(fields, Chip, "chip")
    if stated and stated[0] != chip.vector_cores:
        raise SimError(
            f"chip.vector_cores: {stated[0]} is not cube_cores x vectors_per_cube = {chip.vector_cores};"
            " set those two instead"
        )
    check_chip(chip)
    for key in () if chip.coupled else _BETWEEN_CORES:
        if lookup(fields, key) is None:
            raise SimError(f"chip: {key} is missing, and separate cube and vector cores need it; add it")
    return chip


@cache
def _named(name: str) -> Chip:
    """A built-in file needs none of the mending and checking that a user's does. A test holds it to them."""
    return msgspec.convert(_flatten(name, Path(), 0), Chip)


def load_chip(spec: ChipSpec, folder: Path = Path()) -> Chip:
    """The chip that `spec` describes. Relative paths start at `folder`."""
    if isinstance(spec, Chip):
        return spec
    if isinstance(spec, Mapping) or is_chip_file(spec):
        return _build(spec, folder)
    return _named(str(spec))


def family_chips() -> list[Chip]:
    """The default SoC of each family."""
    return [_named(stem) for stem in _families()]


def families_where(supports: Callable[[Chip], bool]) -> str:
    """The way out of a refusal that depends on the chip."""
    families = [chip.family for chip in family_chips() if supports(chip)]
    return f"it works on {', '.join(families)}" if families else "no built-in chip has it"
