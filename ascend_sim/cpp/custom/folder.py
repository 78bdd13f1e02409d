"""Finding an operator's sources, and the headers that it shares with the others of its repository."""

import re
from collections.abc import Iterator
from pathlib import Path

from ascend_sim.cpp.cache import cache_entry, cache_folder, digest
from ascend_sim.cpp.custom.defined_names import defined_in, named_in
from ascend_sim.cpp.sources import LINKED_KERNELS
from ascend_sim.errors import SimError, way_out

SUFFIXES = (".cpp", ".cc", ".asc")
_NOT_TILING = re.compile(r"(^|/)(op_api|tests?|ut|build\w*|framework)/|(^|/)aclnn_|fallback|_proto\.|gen_task")
"""The vendor's build makes other libraries of these, for its graph engine and its `aclnn` interface."""
_SHARED = ("common/inc", "common/include", "utils/inc")
_DEPENDENCIES = re.compile(r"(?:\bDEPENDENCIES|\bset\s*\(\s*\w+_depends)((?:\s+[a-z][\w/]*)+)")
"""As ops-nn says it, and as ops-transformer does, which gives the family's folder too."""
_REGISTERS = re.compile(r"^\s*IMPL_OP\w*\(", re.MULTILINE)
_REGISTER_BASED = 35
"""From this architecture on, a folder that names one is built for that alone."""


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
        self.root = next(
            (each for each in self.path.parents[:4] if any((each / own).is_dir() for own in _SHARED)), None
        )
        """That of its repository, if it lies in one."""
        self._needed = [self.path]
        """The operator's own folder, and those of the repository that its CMake files name as DEPENDENCIES."""
        for each in self._needed:  # which grows
            for name in " ".join(_DEPENDENCIES.findall(_cmake_text(each))).split():
                top = each.parent.parent
                found = [top / name] if "/" in name else [each.parent / name, *sorted(top.glob(f"*/{name}"))]
                self._needed += [path for path in found if path.is_dir() and path not in self._needed][:1]

    def host_sources(self, npu_arch: int) -> list[Path]:
        """Its own, and those of the repository that name it, go with a header of these, or define what they call."""
        chosen = list(_tiling_sources(self.path, npu_arch))
        others = {each: _read(each) for folder in self._needed[1:] for each in _tiling_sources(folder, npu_arch)}
        names_it = re.compile(rf"\({re.escape(plain(self.path.name))}[,)]")
        chosen += [each for each, text in others.items() if names_it.search(plain(text))]
        headers = "".join(map(_read, self._host.rglob("*.h")))
        known = {name for text in (headers, *map(_read, chosen)) for name in defined_in(text).all}
        spare = {*others, *self._common_sources(npu_arch), *self._for_later_chips(known)}
        definers = {each: defined_in(_read(each)).exported for each in sorted(spare)}
        for source in chosen:  # which grows
            stems = re.findall(r'(\w+)\.h"', headers + (text := _read(source)))
            chosen += [each for each in others if each.stem in stems and each not in chosen]
            known |= defined_in(text).all
            named = named_in(text + _read_beside(source))
            chosen += [
                each
                for each, names in definers.items()
                if each not in chosen and any(name.partition("::")[0] in named for name in names - known)
            ]
        return chosen + (list(_sources(self.root / "common/src/tiling_base")) if self.root else [])

    def _for_later_chips(self, known: set[str]) -> Iterator[Path]:
        """Those in arch35/ that code for all chips may call. The others there take the place of that code."""
        for source in (each for folder in self._needed for each in _tiling_sources(folder, 100 * _REGISTER_BASED)):
            if not _REGISTERS.search(text := _read(source)) and known.isdisjoint(defined_in(text).exported):
                yield source

    def _common_sources(self, npu_arch: int) -> list[Path]:
        """Those that the repository builds once, for its operators or for this one's family."""
        if not self.root:
            return []
        shared = self.root / "common/src"
        family = _tiling_sources(self.path.parent / "common", npu_arch)
        loose = (each for each in sorted(shared.glob("*.cpp")) if not _NOT_TILING.search(each.name))
        return [*family, *_tiling_sources(shared, npu_arch), *loose]

    def kernel_source(self, file: str, function: str) -> Path:
        """The one of this name, or else the one that defines the function. Case and underscores are ignored."""
        sources = self.kernel_sources
        named = [each for each in sources if plain(each.stem) == plain(file)]
        defining = (each for each in sources if f"void{plain(function)}(" in plain(_read(each)))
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
        if root := self.root:
            shared = [root / each for each in _SHARED]
            found += [*shared, *(each / "op_host" for each in shared), root, self.path.parent, *self._installed(root)]
            found += [each / "kernel" for each in shared]
        return [each for each in found if each.is_dir()]

    def _installed(self, root: Path) -> list[Path]:
        """Kernels include "../other/x.h", or "../../other/x.h" from a subfolder.

        That works since the vendor's build puts all kernels' folders side by side.
        """
        links = {each.name: each / "op_kernel" for each in self._needed} | {"inc": root / "common/inc/op_kernel"}

        def make(entry: Path) -> None:
            (entry / "kernels/.own/.sub").mkdir(parents=True)
            for name, target in links.items():
                (entry / "kernels" / name).symlink_to(target)

        own = cache_entry(cache_folder(LINKED_KERNELS) / digest(repr(links)), make) / "kernels/.own"
        return [own, own / ".sub"]

    def turns_off_auto_sync(self) -> bool:
        return "--cce-auto-sync=off" in _cmake_text(self.path)


def _tiling_sources(folder: Path, npu_arch: int) -> Iterator[Path]:
    for source in _sources(folder / "op_host"):
        name = source.relative_to(folder).as_posix()
        chips = [int(each) for each in re.findall(r"arch(\d\d)/", name)]
        if not _NOT_TILING.search(name) and all(each < _REGISTER_BASED or each == npu_arch // 100 for each in chips):
            yield source


def _read(path: Path) -> str:
    return path.read_text(errors="replace")


def _read_beside(source: Path) -> str:
    """Its header, which names the bases of its classes."""
    return _read(header) if (header := source.with_suffix(".h")).is_file() else ""


def _cmake_text(folder: Path) -> str:
    files = (folder / each / "CMakeLists.txt" for each in ("", "op_host", "op_kernel"))
    return re.sub("#.*", "", "\n".join(_read(each) for each in files if each.is_file()))


def plain(text: str) -> str:
    """AddCustom and add_custom alike."""
    return re.sub(r"[\s_]", "", text).lower()


def _sources(folder: Path) -> Iterator[Path]:
    """Without the hidden copies that macOS and Jupyter leave."""
    found = (each for each in sorted(folder.rglob("*")) if each.suffix.lower() in SUFFIXES)
    return (each for each in found if not any(part.startswith(".") for part in each.relative_to(folder).parts))
