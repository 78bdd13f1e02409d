"""Sources in, shared libraries out: preprocess, rewrite, compile and link, for each kind of core that needs it."""

import os
import re
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from itertools import product
from pathlib import Path

import msgspec
from filelock import FileLock

from ascend_sim.cpp.cache import cache_entry, cache_folder, digest, scratch_folder, trim
from ascend_sim.cpp.compiler import HEADERS, Compiler, CompilerFailed, find_compiler
from ascend_sim.cpp.diagnostics import compile_error
from ascend_sim.cpp.header_names import other_headers
from ascend_sim.cpp.inline_functions import keep_apart
from ascend_sim.cpp.rewrite import rewrite
from ascend_sim.cpp.source_lines import write_line_table
from ascend_sim.cpp.sources import Sources
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import CoreKind
from ascend_sim.inputs.guard import note_input

LIBRARY, LINE_TABLE, RUNTIME = "program.so", "lines", "libascend_sim.so"
_ASKS_KIND_OF_CORE = re.compile(rb"g_coreType|ASCEND_IS_|__DAV_|SPLIT_CORE")
_DEFINES_FLOAT_LIMIT = re.compile(rb"(?:float|double|auto) +(?:FLT|DBL)_[A-Z_]+ *[={]")
_HEADER_FOLDER = re.compile(rb'["<]([^"<>\n]{1,200})/[^"<>/\n]+\.\w{1,4}[">]')
_LINE_MARKER = re.compile(r'^# \d+ "([^<"\n][^"\n]*)"[ 12]*$', re.MULTILINE)  # a system header's ends in 3 or 4
_LAUNCH_HEADER = re.compile(r"aclrtlaunch_(\w+)\.h\b")
_CORE_VERSIONS = {"2002": ("200", "M200"), "2201": ("220", "C220"), "3002": ("300", "M300"), "3510": ("310", "C310")}


class Build(msgspec.Struct, frozen=True):
    """Folders in the cache."""

    runtime: str
    libraries: dict[CoreKind, str]
    """The first also serves the host, and any kind of core that has none of its own."""
    inputs: dict[str, str]
    """What each file that it was made from held, and when each folder that a new header might appear in changed."""


def build(sources: Sources, chip: Chip) -> Build:
    compiler = find_compiler()
    runtime = _runtime(compiler)
    options = [_options(sources, chip, kind) for kind in CoreKind]
    searched = os.environ.get("CPATH"), os.environ.get("CPLUS_INCLUDE_PATH")
    key = digest(str(runtime), _recipe(), repr((sources, options, chip.coupled, chip.soc, searched)))
    manifest = cache_folder("programs") / key
    found = _still_valid(manifest)
    if found is None:
        try:
            with scratch_folder() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
                found = _Builder(compiler, runtime, sources, chip, scratch, pool).build()
                (scratch / key).write_bytes(msgspec.msgpack.encode(found))
                (scratch / key).replace(manifest)
        except CompilerFailed as failure:
            raise compile_error(str(failure), sources.is_users) from None
        trim(cache_folder("libraries"))
    for file in found.inputs:
        note_input(Path(file))
    return found


def preprocessed(text: str, sources: Sources, chip: Chip) -> str:
    """A further source's text after the preprocessor, as a vector core would have it."""
    with scratch_folder() as scratch:
        _write(text, scratch)
        try:
            options = _options(sources, chip, chip.cube_kind if chip.coupled else CoreKind.VECTOR)
            return find_compiler().preprocess(scratch / "generated.cpp", options, scratch)
        except CompilerFailed as failure:
            raise compile_error(str(failure), sources.is_users) from None


@cache
def _recipe() -> str:
    """Stands for our own steps of a build, so that a new release does not take an old one's libraries."""
    steps = "build", "compiler", "inline_functions", "rewrite", "source_lines"
    return digest(*(Path(__file__).with_name(f"{name}.py").read_bytes() for name in steps))


def _state(path: str) -> str:
    return str(os.stat(path).st_mtime_ns) if os.path.isdir(path) else digest(Path(path).read_bytes())


def _still_valid(manifest: Path) -> Build | None:
    with suppress(OSError, msgspec.DecodeError):
        found = msgspec.msgpack.decode(manifest.read_bytes(), type=Build)
        if all(_state(path) == state for path, state in found.inputs.items()):
            for folder in found.libraries.values():
                os.utime(folder)
            return found
    return None


def _runtime(compiler: Compiler) -> Path:
    """Programs link against it, so that the linker names any call that nothing defines."""
    files = sorted((HEADERS.parent / "runtime").iterdir())
    shared = [HEADERS / "ascend_sim" / f"{name}.h" for name in ("wire", "forward", "scalar_types")]
    entry = cache_folder("runtimes") / digest(compiler.identity, *(each.read_bytes() for each in (*files, *shared)))

    def make(folder: Path) -> None:
        print("note: building the C++ runtime, which takes up to a minute the first time", file=sys.stderr, flush=True)
        own = [each for each in files if each.suffix == ".cpp"]
        try:
            compiler.link(own, folder / RUNTIME, folder.parent, "-shared", f"-I{HEADERS}", f"-Wl,-soname,{RUNTIME}")
        except CompilerFailed as failure:
            raise compile_error(str(failure), bool) from None

    if entry.exists():
        return entry
    with FileLock(entry.with_suffix(".lock")):
        return cache_entry(entry, make)


def _options(sources: Sources, chip: Chip, kind: CoreKind) -> list[str]:
    """The folders to search, and the macros that the vendor's compiler and build define."""
    version, name = _CORE_VERSIONS.get(chip.arch, _CORE_VERSIONS["2201"])
    part = {CoreKind.CUBE: "CUBE", CoreKind.VECTOR: "VEC"}.get(kind)
    macros: dict[str, object] = {"__CCE__": 1, "__CCE_AICORE__": version, "__NPU_ARCH__": chip.arch}
    macros["__gm__"] = "__gm__"
    macros |= dict.fromkeys([f"__DAV_{part}__", f"__DAV_{name}_{part}__"] if part else [], 1)
    macros |= {} if name == "C220" else {f"__DAV_{name}__": 1}
    sizes = {
        "UB": chip.ub_bytes,
        "L1": chip.l1_bytes - chip.l1_reserved_bytes,
        "L0A": chip.l0a_bytes,
        "L0B": chip.l0b_bytes,
    }
    macros |= {f"ASCEND_SIM_{space}_BYTES": size for space, size in (sizes | {"L0C": chip.l0c_bytes}).items()}
    folders = dict.fromkeys([*sources.include, HEADERS, *(each.parent for each in sources.files)])
    return [
        *(f"-I{each}" for each in (*folders, other_headers(), cache_folder("launch_headers"))),
        *(f"-D{name}={value}" for name, value in (macros | dict(sources.defines)).items()),
        *("-include", str(HEADERS / "ascend_sim" / "builtin.h")),
    ]


def _add_launch_headers(text: str) -> bool:
    """Write those that `text` names, as the vendor's build does. Returns whether any was new."""
    folder = cache_folder("launch_headers")
    new = {name for name in _LAUNCH_HEADER.findall(text) if not (folder / f"aclrtlaunch_{name}.h").exists()}
    for name in new:
        with scratch_folder() as scratch:
            (scratch / name).write_text(f"#pragma once\nSIM_LAUNCHER({name})\n")
            (scratch / name).replace(folder / f"aclrtlaunch_{name}.h")
    return bool(new)


class _Builder:
    def __init__(
        self, compiler: Compiler, runtime: Path, sources: Sources, chip: Chip, scratch: Path, pool: ThreadPoolExecutor
    ) -> None:
        self._compiler, self._runtime, self._sources, self._chip = compiler, runtime, sources, chip
        self._scratch, self._pool = scratch, pool
        generated = [
            cache_entry(cache_folder("generated") / digest(each), partial(_write, each)) for each in sources.generated
        ]
        self._files = [*sources.files, *(each / "generated.cpp" for each in generated)]
        self._inputs: dict[str, str] = {}
        self._declared: set[tuple[str, str]] = set()
        self._soc_macro = [] if "SOC_VERSION" in sources.defines else [f'-DSOC_VERSION="{chip.soc}"']
        self._own_limits: list[str] = []

    def build(self) -> Build:
        first = self._chip.cube_kind if self._chip.coupled else CoreKind.VECTOR
        texts = {first: self._preprocessed(first)}
        assigned = re.compile(rf'"{re.escape(self._chip.soc)}"\s*(\[\s*\]\s*)?=[^=]')
        if self._soc_macro and any(map(assigned.search, texts[first])):  # a variable has that name
            self._soc_macro = []
            texts = {first: self._preprocessed(first)}
        if any(map(_DEFINES_FLOAT_LIMIT.search, self._written())):
            self._own_limits = ["-DASCEND_SIM_OWN_FLOAT_LIMITS"]
            texts = {first: self._preprocessed(first)}
        if not self._chip.coupled and self._asks_kind_of_core() and self._declared != {("0", "1")}:
            texts[CoreKind.CUBE] = self._preprocessed(CoreKind.CUBE)
            if self._declared == {("1", "0")}:
                del texts[first]
        self._watch_subfolders()
        libraries = cache_folder("libraries")
        entries = {kind: libraries / digest(str(self._runtime), _recipe(), *each) for kind, each in texts.items()}
        needed = {text for kind, each in texts.items() if not entries[kind].exists() for text in each}
        objects = dict(zip(needed, self._pool.map(self._compiled, needed)))
        for kind, entry in entries.items():
            cache_entry(entry, partial(self._link, (objects.get(each) or self._compiled(each) for each in texts[kind])))
        return Build(str(self._runtime), {kind: str(entry) for kind, entry in entries.items()}, self._inputs)

    def _written(self) -> list[bytes]:
        """The macros that were given, and each file that was read, but for our own."""
        files = [Path(each) for each in self._inputs if os.path.isfile(each) and not each.startswith(str(HEADERS))]
        return [repr(self._sources.defines).encode(), *(each.read_bytes() for each in files)]

    def _asks_kind_of_core(self) -> bool:
        return any(map(_ASKS_KIND_OF_CORE.search, self._written()))

    def _watch_subfolders(self) -> None:
        """A header that is named as sub/x.h may appear under any folder that is searched."""
        named = {Path(os.fsdecode(each)) for text in self._written() for each in _HEADER_FOLDER.findall(text)}
        steps = {step for each in named for step in (each, *each.parents)}
        searched = [each for each in self._inputs if os.path.isdir(each) and not each.startswith(str(HEADERS))]
        for folder, step in product(searched, (each for each in steps if not each.is_absolute())):
            if os.path.isdir(path := os.path.join(folder, step)):
                self._inputs.setdefault(os.path.realpath(path), _state(path))

    def _preprocessed(self, kind: CoreKind) -> list[str]:
        options = [*_options(self._sources, self._chip, kind), *self._soc_macro, *self._own_limits]

        def preprocess(file: Path) -> str:
            while True:
                try:
                    return self._compiler.preprocess(file, options, self._scratch)
                except CompilerFailed as failure:
                    if not _add_launch_headers(str(failure)):
                        raise

        for file in self._files:
            _add_launch_headers(file.read_text(errors="replace"))
        texts = []
        for text in self._pool.map(preprocess, self._files):
            files = {each for each in map(_unescaped, set(_LINE_MARKER.findall(text))) if os.path.isfile(each)}
            paths = {*files, *map(os.path.dirname, files), *map(str, self._sources.include)}
            self._inputs |= {each: _state(each) for each in paths - self._inputs.keys()}
            rewritten = rewrite(text, self._sources.defines)
            self._declared |= rewritten.kinds
            texts.append(rewritten.text)
        return texts

    def _compiled(self, text: str) -> Path:
        source = self._scratch / f"{digest(text)}.cpp"
        source.write_text(text, errors="surrogateescape")
        self._compiler.compile(source, source.with_suffix(".o"), self._scratch)
        if len(self._files) > 1 and "::sim::enterKernel(" in text:
            keep_apart(source.with_suffix(".o"), source.stem[:8])
        return source.with_suffix(".o")

    def _link(self, objects: Iterable[Path], folder: Path) -> None:
        options = "-shared", "-Wl,-Bsymbolic", "-Wl,-z,defs"
        self._compiler.link([*objects, self._runtime / RUNTIME], folder / LIBRARY, self._scratch, *options)
        write_line_table(folder / LIBRARY, folder / LINE_TABLE)


def _write(text: str, folder: Path) -> None:
    (folder / "generated.cpp").write_text(text, errors="surrogateescape")


def _unescaped(name: str) -> str:
    """A line marker spells a file's name as a C string."""
    return os.fsdecode(os.fsencode(name).decode("unicode_escape").encode("latin-1"))
