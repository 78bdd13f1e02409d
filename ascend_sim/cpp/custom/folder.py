"""Finding an operator's sources, and the headers that it shares with the others of its repository."""

import re
from collections.abc import Iterator
from pathlib import Path

from ascend_sim.errors import SimError, way_out

SUFFIXES = (".cpp", ".cc", ".asc")
_NOT_TILING = re.compile(r"(^|/)(op_api|tests?|ut|build\w*|framework)/|(^|/)aclnn_|fallback|_proto\.|gen_task")
"""The vendor's build makes other libraries of these, for its graph engine and its `aclnn` interface."""
_SHARED = ("common/inc", "common/include", "utils/inc")
_REGISTER_BASED = 35
"""From this architecture on, a source that names one is built for that alone."""


class OperatorFolder:
    def __init__(self, folder: Path) -> None:
        self.path = folder.resolve()
        self._host, self._kernel = self.path / "op_host", self.path / "op_kernel"
        for part in (self._host, self._kernel):
            if not any(_sources(part)):
                raise SimError(
                    f"{folder} has no source in {part.name}/; give the folder that holds op_host/ and op_kernel/"
                )
        self.kernel_sources = list(_sources(self._kernel))

    def host_sources(self, npu_arch: int) -> list[Path]:
        def wanted(name: str) -> bool:
            named = [int(each) for each in re.findall(r"arch(\d\d)", name)]
            return not _NOT_TILING.search(name) and all(
                each < _REGISTER_BASED or each == npu_arch // 100 for each in named
            )

        return [each for each in _sources(self._host) if wanted(each.relative_to(self._host).as_posix())]

    def kernel_source(self, file: str, function: str) -> Path:
        """The one of this name, or else the one that defines the function. Case and underscores are ignored."""
        sources = self.kernel_sources
        named = [each for each in sources if plain(each.stem) == plain(file)]
        defining = (each for each in sources if f"void{plain(function)}(" in plain(each.read_text(errors="replace")))
        if found := min(named, key=lambda each: len(each.parts), default=None) or next(defining, None):
            return found
        if len(sources) > 1:
            hint = way_out(file, [each.stem for each in sources])
            raise SimError(
                f"{self._kernel} has no source for {function}; name one after the operator, or set opFile.value: {hint}"
            )
        return sources[0]

    def include(self) -> list[Path]:
        found = [self._host, self._kernel]
        for root in self.path.parents[:4]:
            if shared := [root / each for each in _SHARED if (root / each).is_dir()]:
                found += [*shared, *(each / "op_host" for each in shared), root]
                break
        return [each for each in found if each.is_dir()]

    def turns_off_auto_sync(self) -> bool:
        files = (each / "CMakeLists.txt" for each in (self.path, self._host, self._kernel))
        text = "".join(each.read_text(errors="replace") for each in files if each.is_file())
        return bool(re.search(r"^[^#\n]*--cce-auto-sync=off", text, re.MULTILINE))


def plain(text: str) -> str:
    """AddCustom and add_custom alike."""
    return re.sub(r"[\s_]", "", text).lower()


def _sources(folder: Path) -> Iterator[Path]:
    return (each for each in sorted(folder.rglob("*")) if each.suffix in SUFFIXES)
