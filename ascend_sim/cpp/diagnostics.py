"""A compiler's or a linker's complaints, cut down to the first few at the user's own lines."""

import linecache
import os
import re
from collections.abc import Callable

from ascend_sim.cpp.sources import plain_path
from ascend_sim.errors import SimError

MAX_ERRORS = 3
_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):(?:\d+:)? +(?:fatal )?(error: |note: |required from)(.*)")
_UNDEFINED = re.compile(
    r"undefined symbol: (?P<symbol>.*)\n>>> referenced by (?:\S+ \()?(?P<file>.+?):(?P<line>\d+)"
    r"|^(?P<file2>.+?):(?P<line2>\d+): undefined reference to .(?P<symbol2>.*).$",
    re.MULTILINE,
)
_LACKED = re.compile(r"no (member|type|template) named '\w+' in (namespace )?'(AscendC|matmul|platform_ascendc)")
_UNKNOWN = re.compile(r"undeclared identifier|unknown type name|no template named|was not declared|has not been")
_SEE_MANUAL = "the manual lists what it has"
_OR_LACKED = f"If it is the vendor's, the simulator lacks it; {_SEE_MANUAL}"
_HINTS = (
    (
        re.compile(r"\b(torch|torch_npu|ATen|c10|pybind11)/[\w/.]+(' file not found|: No such file)"),
        "Bindings to Python are not built here. Leave them out, and launch the kernels with sim.load_kernels",
    ),
    (
        re.compile(r"\W(GET_TILING_DATA|REGISTER_TILING_)\w*\W( was not declared|$)"),
        "This is a custom operator's kernel. Give the folder that holds op_host and op_kernel to sim.load_operator",
    ),
    (re.compile("variable-sized object may not be initialized"), "Only g++ accepts this, so set CXX=g++"),
    (re.compile(r"nlohmann/json\.hpp"), "Install nlohmann's JSON library, or give its folder with -I"),
    (_LACKED, f"The simulator lacks this part of the API, or it is misspelt; {_SEE_MANUAL}"),
    (_UNKNOWN, f"If the build defines it, give -D NAME=VALUE. {_OR_LACKED}"),
    (
        re.compile("file not found|No such file"),
        f"Give its folder with -I. {_OR_LACKED}",
    ),
    (re.compile("is never defined"), f"Name the source that defines it. {_OR_LACKED}"),
)

_SourcePlace = tuple[str, int]


class CompileError(SimError):
    """A C++ program does not build."""


def _errors(output: str) -> list[tuple[str, list[_SourcePlace]]]:
    """Each message, with its own place and those of its notes."""
    errors: list[tuple[str, list[_SourcePlace]]] = []
    for each in filter(None, map(_DIAGNOSTIC.match, output.splitlines())):
        if each[3] == "error: ":
            errors.append((each[4], []))
        if errors and (not errors[-1][1] or re.search("requested here|required", each[0])):
            errors[-1][1].append((plain_path(each[1]), int(each[2])))
    for each in _UNDEFINED.finditer(output):
        place = each["file"] or each["file2"], int(each["line"] or each["line2"])
        errors.append((f"{each['symbol'] or each['symbol2']} is never defined", [place]))
    return errors


def compile_error(output: str, is_users: Callable[[str], bool]) -> CompileError:
    lines, errors = ["the program does not compile"], _errors(output)[:MAX_ERRORS]
    for message, places in errors:
        file, line = next((each for each in places if is_users(each[0])), places[0])
        inside = "" if (file, line) == places[0] else f" (in {os.path.basename(places[0][0])}:{places[0][1]})"
        lines.append(f"{min(file, os.path.relpath(file), key=len)}:{line}: {message[:400]}{inside}")
        linecache.checkcache(file)
        if text := linecache.getline(file, line).strip():
            lines.append(f"    {text[:200]}")
    hint = next((hint for message, _ in errors for pattern, hint in _HINTS if pattern.search(message)), None)
    lines += [f"{hint}."] if hint else [] if errors else output.splitlines()[:10]
    return CompileError("\n".join(lines))
