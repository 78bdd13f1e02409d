"""The C++ compiler, and the flags that it is run with."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ascend_sim.errors import SimError

HEADERS = Path(__file__).parent / "include"
NEEDS_EXTRA = "C++ programs need the extra cpp, with its compiler and tools; run: pip install 'ascend-sim[cpp]'"
MAX_COMPILER_SECONDS = 1800

_LATE_TEMPLATES = "-fdelayed-template-parsing"
_AMBIGUOUS_NAME = re.compile(r"error: reference to '\w+' is ambiguous")
_LANGUAGE = ["-std=c++17", "-w", "-fPIC", "-UNDEBUG"]
_CODE = [
    # Every call must show its callers.
    "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls",
    # Kernels that run on the chip rely on what C++ leaves undefined, and an endless loop has to stay one.
    "-fno-strict-aliasing", "-fwrapv", "-fno-delete-null-pointer-checks", "-fno-finite-loops",
    "-ftrivial-auto-var-init=zero", "-ffp-contract=off", "-fvisibility-inlines-hidden",
]  # fmt: skip
_LLVM = [
    # Like calls from two branches would be merged, and lose their lines.
    "-enable-tail-merge=false", "-simplifycfg-sink-common=false", "-simplifycfg-hoist-common=false",
    # The address sanitiser's hooks, and nothing else of it, announce each load and store to the runtime.
    "-asan-instrumentation-with-call-threshold=0", "-asan-stack=0", "-asan-globals=0", "-asan-opt-stack=1",
    "-asan-opt-same-temp=0", "-asan-kernel-mem-intrinsic-prefix=1",
]  # fmt: skip
_CLANG = [
    "-O1", "-Xclang", "-O1", "-gline-tables-only", "-fno-sanitize=undefined", "-Xclang", "-fsanitize=kernel-address",
    "-fno-strict-return", "-Wno-c++11-narrowing", "-Wno-register",
    "-Xclang", "-ffloat16-excess-precision=none",
    _LATE_TEMPLATES,  # so that only the calls that a program instantiates have to exist
    "-fdebug-info-for-profiling",  # or a function that inlines nothing has no lines
    "-fno-caret-diagnostics", "-ferror-limit=8",
    *(part for each in _LLVM for part in ("-mllvm", each)),
]  # fmt: skip
_GCC = [
    "-Og", "-g1", "-fpermissive", "-Wno-narrowing", "-fno-gnu-unique",
    # Its address sanitiser leaves out the store of `*p += 1`, so the thread sanitiser's hooks take that part.
    "-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0",
    "-fno-builtin-memcpy", "-fno-builtin-memmove", "-fno-builtin-memset",
    "-fno-diagnostics-show-caret", "-fmax-errors=8",
]  # fmt: skip
_CPU_INFO = Path("/proc/cpuinfo")


def _host_cpu() -> list[str]:
    """zig builds for the processor that it runs on, and machines with a shared home share the cache."""
    try:
        with _CPU_INFO.open(errors="replace") as lines:
            features = next((each for each in lines if re.match(r"(flags|Features|isa)\s*:", each)), "")
    except OSError:
        features = ""
    return [platform.machine(), *(sorted(features.split()) or [platform.node()])]


class CompilerFailed(Exception):
    """Its argument is what the compiler printed."""


class Compiler:
    def __init__(self, command: Sequence[str], is_clang: bool) -> None:
        self._command = command
        self._code_flags = [*_CODE, *(_CLANG if is_clang else _GCC)]
        program = Path(shutil.which(command[0]) or command[0]).resolve()
        self.identity = repr([command, program.stat().st_size, _LANGUAGE, self._code_flags, _host_cpu()])
        """Equal for compilers that give the same code."""

    def _run(self, arguments: Sequence[object], scratch: Path) -> bytes:
        try:
            done = subprocess.run(
                [*self._command, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=os.environ | {"ZIG_LOCAL_CACHE_DIR": str(scratch), "TMPDIR": str(scratch), "LC_ALL": "C"},
                timeout=MAX_COMPILER_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise CompilerFailed(f"error: the compiler was stopped after {MAX_COMPILER_SECONDS} s") from None
        if done.returncode:
            raise CompilerFailed(done.stderr.decode(errors="replace"))
        return done.stdout

    def preprocess(self, source: Path, options: Sequence[str], scratch: Path) -> str:
        """Bytes that are not UTF-8, such as comments in GBK, pass through unchanged."""
        arguments = [*_LANGUAGE, "-O1", "-E", *options, "-x", "c++", source]
        return self._run(arguments, scratch).decode(errors="surrogateescape")

    def compile(self, preprocessed: Path, output: Path, scratch: Path) -> None:
        arguments = [*_LANGUAGE, *self._code_flags, "-c", preprocessed, "-o", output]
        try:
            self._run(arguments, scratch)
        except CompilerFailed as failure:
            # A template that is parsed late also sees each `using namespace` that follows it.
            if _LATE_TEMPLATES not in arguments or not _AMBIGUOUS_NAME.search(str(failure)):
                raise
            self._run([each for each in arguments if each != _LATE_TEMPLATES], scratch)

    def link(self, inputs: Sequence[Path], output: Path, scratch: Path, *options: str) -> None:
        """`inputs` may be our own sources. Keep the options few: zig builds libc++ again for each new set."""
        self._run(["-std=c++17", "-O2", "-fPIC", "-fno-omit-frame-pointer", *options, *inputs, "-o", output], scratch)


def find_compiler() -> Compiler:
    """The one that CXX names, or else the clang in the ziglang wheel."""
    if sys.platform != "linux":
        raise SimError(f"C++ programs run only on Linux, and this is {sys.platform}; use WSL or a container")
    if not (find_spec("symbolic") and find_spec("platformdirs")):
        raise SimError(NEEDS_EXTRA)
    if named := os.environ.get("CXX", "").strip():
        return _named(named)
    if not ((wheel := find_spec("ziglang")) and wheel.origin):
        raise SimError(NEEDS_EXTRA)
    return Compiler([str(Path(wheel.origin).with_name("zig")), "c++"], is_clang=True)


@cache
def _named(named: str) -> Compiler:
    try:
        command = shlex.split(named)
        version = subprocess.run([*command, "--version"], capture_output=True, check=True).stdout
    except (OSError, ValueError, subprocess.CalledProcessError):
        raise SimError(f"CXX={named} does not run; name a clang++ or a g++, or unset CXX") from None
    return Compiler(command, is_clang=b"clang" in version)
