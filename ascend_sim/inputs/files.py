"""Reading the text files users write, and writing files that are whole or absent."""

import json
import os
import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from operator import or_
from pathlib import Path
from typing import Any, TypeGuard

import yaml

from ascend_sim.errors import SimError
from ascend_sim.inputs.guard import check_output, note_input
from ascend_sim.inputs.schema import fold
from ascend_sim.inputs.typos import way_to_mend, with_thousands

MAX_FILE_BYTES = 16 * 2**20
MAX_NESTING = 32
MAX_VALUES = 1_000_000  # after aliases are expanded
_CHARACTERS_PER_VALUE = 64  # a long text counts as several values
_TAG = "tag:yaml.org,2002:"
_OCTAL_OR_BASE_60 = re.compile(r"[-+]?0[\d_]+|.*:.*")


def refuse_workbook(path: Path) -> None:
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods", ".et"):
        raise SimError(f"{path}: a workbook is not read; save the sheet as CSV")


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES, updated_by: str | None = None) -> str:
    """UTF-8, or UTF-16 as Windows saves it, with any line ending. Only the option `updated_by` may replace it."""
    refuse_workbook(path)
    note_input(path, updated_by)
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
        if len(data) > max_bytes:
            raise SimError(f"{path}: larger than the limit of {max_bytes // 2**20} MiB; split the file")
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise SimError(f"{path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError as error:
        raise SimError(f"{path}: byte {error.start} is not UTF-8 text; save the file as UTF-8") from None
    except ValueError:
        raise SimError(f"{str(path)!r}: no file can have this name; check the path") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _unique_keys(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    mapping: dict[Any, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"key {key} is given twice; keep one")
        mapping[key] = value
    return mapping


def _is_flat_list(node: yaml.Node | None) -> TypeGuard[yaml.SequenceNode]:
    return isinstance(node, yaml.SequenceNode) and all(isinstance(each, yaml.ScalarNode) for each in node.value)


def _doubtful_number(node: yaml.SequenceNode) -> str | None:
    """What may be one number with thousands separators, in a list such as `[8,192]`."""
    if not (node.flow_style and _is_flat_list(node)) or any(each.style for each in node.value):
        return None
    gaps = [(one.end_mark, two.start_mark) for one, two in pairwise(node.value)]
    tight = [end.index + 1 == start.index for end, start in gaps]
    wrapped = [end.line < start.line for end, start in gaps]
    if any(tight) and all(map(or_, tight, wrapped)):  # a line's end says nothing of how the writer spaces a list
        tight = [True] * len(gaps)
    return with_thousands([each.value for each in node.value], tight)


def _settle_lists(values: dict[str, yaml.Node]) -> None:
    """A list of the length that it must have is in no doubt: a tile has three sizes, and each group has one entry."""
    by_group = [node for key in ("groups", "n", "k") if _is_flat_list(node := values.get(key))]
    counts = {len(node.value) for node in by_group if not _doubtful_number(node)}
    settled = [node for node in by_group if len(node.value) in counts] if _is_flat_list(values.get("groups")) else []
    for key in ("l1tile", "l0tile"):
        if isinstance(tiles := values.get(key), yaml.SequenceNode):
            settled += [node for node in (tiles, *tiles.value) if _is_flat_list(node) and len(node.value) == 3]
    for node in settled:
        node.flow_style = False


class _Loader(yaml.CSafeLoader):
    """YAML 1.1 without its traps: `0100` is not 64, `1:30` is not 90, and keys, names and dates stay as typed."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        tag = str(super().resolve(kind, value, implicit)).removeprefix(_TAG)
        trap = tag in ("timestamp", "value") or (tag in ("int", "float") and _OCTAL_OR_BASE_60.fullmatch(value))
        return _TAG + ("str" if trap else tag)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        try:
            _unique_keys([(key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
        except ValueError as error:
            raise yaml.MarkedYAMLError(problem=str(error), problem_mark=node.start_mark) from None
        for key, value in node.value:
            for each in (key, value) if key.value == "name" else (key,):
                if each.tag.removeprefix(_TAG) in ("bool", "int", "float"):
                    each.tag = _TAG + "str"
        _settle_lists({fold(key.value): value for key, value in node.value if isinstance(key, yaml.ScalarNode)})
        return super().construct_mapping(node, deep)

    def construct_sequence(self, node: yaml.SequenceNode, deep: bool = False) -> list[Any]:
        if number := _doubtful_number(node):
            problem = f"{number} may be one number or several; write plain digits, or put a space after each comma"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        return super().construct_sequence(node, deep)


def _check_size(text: str) -> None:
    """Refuse deep nesting and alias bombs from the event stream, before anything is built."""
    total = 0
    anchored: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchored[anchor] = total - before
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise ValueError(f"alias *{event.anchor} is used inside itself; write the value out")
            total += anchored.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = len(event.value) // _CHARACTERS_PER_VALUE
            total += anchored[event.anchor]
        total += 1
        if len(opened) > MAX_NESTING:
            raise ValueError(f"nested deeper than the limit of {MAX_NESTING} levels; flatten it")
        if total > MAX_VALUES:
            raise ValueError(f"more than the limit of {MAX_VALUES:,} values, aliases expanded; split it")


def parse_yaml(text: str, origin: str) -> list[Any]:
    """The documents of a YAML text. Only plain data is ever built."""
    try:
        _check_size(text)
        return [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        way = "" if ";" in str(error.problem) else f"; {way_to_mend(text, line, 'YAML')}"
        raise SimError(f"{origin}:{line}: not valid YAML: {error.problem}{way}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise SimError(f"{origin}: {str(error).splitlines()[0]}") from None
    except (LookupError, AttributeError, TypeError):  # how PyYAML fails on a value that does not suit its tag
        raise SimError(f"{origin}: a value does not suit its !!tag; remove the tag") from None


def _parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_unique_keys)
    except json.JSONDecodeError as error:
        way = way_to_mend(text, error.lineno, "JSON")
        raise SimError(f"{path}:{first_line + error.lineno - 1}: not valid JSON: {error.msg}; {way}") from None
    except RecursionError:
        raise SimError(f"{path}: nested too deeply; flatten it") from None
    except ValueError as error:
        raise SimError(f"{path}: {error}") from None


def read_records(path: Path) -> list[Any]:
    """The records of a YAML, JSON or JSON-lines file that holds one or a list of them."""
    # A no-break or full-width space looks like a space, and as an indent would silently move its key up a level.
    text = read_text(path).replace("\xa0", " ").replace("\u3000", " ")
    match path.suffix.lower():
        case ".jsonl" | ".ndjson":
            lines = enumerate(text.split("\n"), start=1)
            documents = [_parse_json(line, path, number) for number, line in lines if line.strip()]
        case ".json" if text.strip():
            documents = [_parse_json(text, path)]
        case _:
            documents = parse_yaml(text, str(path))
    records = [item for doc in documents for item in (doc if isinstance(doc, list) else [doc])]
    if not records:
        raise SimError(f"{path}: the file is empty; it needs at least one record")
    return records


def check_writable(path: Path) -> None:
    """An output may be neither an input, nor a folder, pipe or device."""
    check_output(path)
    if path.exists() and not path.is_file():
        raise SimError(f"{path}: not a regular file; name a file to write")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A scratch path to write to, which replaces `path` only if the block succeeds."""
    check_writable(path)
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{target.stem}.{os.getpid()}{target.suffix}")
    try:
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise SimError(f"{path}: cannot write: {error.strerror}; choose another path") from None


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")
