"""What a program's text tells before it is built or run."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ascend_sim.cpp.cache import digest
from ascend_sim.cpp.compiler import HEADERS
from ascend_sim.errors import SimError, way_out

_COMMENT_OR_TEXT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_INCLUDE = re.compile(r'#\s*include\s*["<]([^">\n]+)')
_IMPORT = re.compile(r"^\s*(?:from\s+([\w.]+)\s+)?import\s+\(?([\w., ]+)", re.MULTILINE)
_NAMED_SOURCE = re.compile(r"""["']([\w./-]+\.(?:asc|cpp|cc|cxx|cce))["']""")
_CONDITION = re.compile(r"#\s*(?:if|elif)(?:n?def)?\b(.*)")


def _code(file: Path) -> str:
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    return text if file.suffix == ".py" else _COMMENT_OR_TEXT.sub(lambda found: found[1] or " ", text)


def has_main(file: Path) -> bool:
    return file.is_file() and re.search(r"\bmain\s*\(", _code(file)) is not None


def _names_in(file: Path, code: str) -> Iterator[str]:
    if file.suffix != ".py":
        yield from _INCLUDE.findall(code)
        return
    yield from _NAMED_SOURCE.findall(code)
    for package, names in _IMPORT.findall(code):
        for module in (package, *(f"{package}.{name}" for name in re.findall(r"[\w.]+", names))):
            path = module.strip(".").replace(".", "/")
            yield from (f"{path}.py", f"{path}/__init__.py") if path else ()


def _reached(files: Sequence[str], folders: Sequence[str | Path]) -> dict[Path, str]:
    """The code of the files, and of what they include, import or name, as far as it is beside them or in `folders`."""
    roots = [*(Path(each).parent for each in files), *map(Path, folders)]
    found: dict[Path, str] = {}
    waiting = [Path(each) for each in files]
    while waiting:
        if (file := waiting.pop().resolve()) not in found:
            found[file] = _code(file)
            paths = (root / name for name in _names_in(file, found[file]) for root in (file.parent, *roots))
            waiting += filter(Path.is_file, paths)
    return found


def text_digest(files: Sequence[str], include: Sequence[str]) -> str:
    return digest(*_reached(files, include).values())


def check_define(name: str, files: Sequence[str], include: Sequence[str]) -> None:
    """Refuse a macro that cannot change the program, since its variants would all tie."""
    own = "\n".join(_reached(files, include).values())
    word, tested = rf"\b{re.escape(name)}\b", " ".join(_CONDITION.findall(own))
    if re.search(rf"#\s*define\s+{word}", own) and not re.search(word, tested):
        raise SimError(f"defines.{name}: the source defines it too, and that wins; put #ifndef {name} around that line")
    hidden = re.search(r"##|#\s*include\s+\w", own)  # the name, or the header that has it, may be made by a macro
    if not hidden and not re.search(word, own):
        if any(re.search(word, code) for code in _reached(files, [*include, HEADERS]).values()):
            return
        macros = sorted(set(re.findall(r"\b[A-Z_][A-Z_\d]*\b", tested)))
        hint = way_out(name, macros) if macros else "use it in the source"
        raise SimError(f"defines.{name}: no source or header has that name; {hint}")
