"""The folder in which builds are kept between runs."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

MAX_BYTES = 2 << 30


def cache_folder(part: str) -> Path:
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("ASCEND_SIM_CACHE") or user_cache_path("ascend_sim")).absolute() / part
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def digest(*parts: str | bytes) -> str:
    hashed = sha256()
    for part in parts:
        data = part.encode(errors="surrogateescape") if isinstance(part, str) else part
        hashed.update(b"%d:" % len(data) + data)
    return hashed.hexdigest()[:32]


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Beside the kept builds, so that one can be moved among them at one go."""
    with TemporaryDirectory(dir=cache_folder("scratch")) as folder:
        yield Path(folder)


def cache_entry(entry: Path, make: Callable[[Path], None]) -> Path:
    """The folder `entry`, which `make` fills if it is not there. Another process may be doing the same."""
    if not entry.exists():
        with scratch_folder() as scratch:
            (made := scratch / "entry").mkdir()
            make(made)
            with suppress(OSError):
                made.rename(entry)
    os.utime(entry)
    return entry


def trim(folder: Path) -> None:
    """Drop the least recently used entries, down to the limit."""
    total = 0
    with suppress(FileNotFoundError):  # another process is trimming
        for entry in sorted(folder.iterdir(), key=lambda each: -each.stat().st_mtime):
            total += sum(each.stat().st_size for each in entry.iterdir())
            if total > MAX_BYTES:
                shutil.rmtree(entry)
