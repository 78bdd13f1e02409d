"""The one way of running many scenarios: in this process, on local processes, or on a Dask cluster."""

import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from itertools import chain, islice
from time import perf_counter
from typing import Any, Protocol, TypeVar

from ascend_sim.errors import SimError

Item = TypeVar("Item")
Output = TypeVar("Output")

OnProgress = Callable[[int, int], None]
"""Called with how much is done, and the total."""

MAX_JOBS = 1024
SECONDS_BEFORE_POOL = 0.3
"""About what starting processes costs. Work that ends sooner never starts them."""
AHEAD_PER_WORKER = 8
IDLE_SECONDS = 30
CONNECT_SECONDS = 10


class Workers(Protocol):
    def map(self, function: Callable[[Item], Output], items: Iterable[Item], /) -> Iterator[Output]:
        """Values in the order of the items. The function, items and values must pickle."""


def _in_order(submit: Callable[[Item], Any], items: Iterator[Item], count: int) -> Iterator[Any]:
    """Futures. Only a few items per worker are taken ahead of the one asked for, so memory stays flat."""
    pending: deque[Any] = deque()
    while True:
        pending.extend(map(submit, islice(items, AHEAD_PER_WORKER * count - len(pending))))
        if not pending:
            return
        yield pending.popleft()


def _end_quietly_on_interrupt() -> None:
    """Ctrl-C reaches the workers too. Only the parent should speak."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class _LocalWorkers:
    def __init__(self, jobs: int | None, cleanup: ExitStack) -> None:
        self._jobs = jobs
        self._cleanup = cleanup
        self._spent = 0.0
        self._executor: Any = None

    def _start(self) -> None:
        # Unlike the standard pool, loky neither forks a process that has threads nor runs the user's script again.
        from joblib.externals import loky

        self._jobs = self._jobs or loky.cpu_count()
        if self._jobs != 1:
            self._executor = loky.ProcessPoolExecutor(
                self._jobs, timeout=IDLE_SECONDS, initializer=_end_quietly_on_interrupt
            )
            self._cleanup.callback(self._executor.shutdown)

    def map(self, function: Callable[[Item], Output], items: Iterable[Item], /) -> Iterator[Output]:
        rest = iter(items)
        while not self._executor:
            if self._jobs != 1 and self._spent >= SECONDS_BEFORE_POOL:
                if len(ahead := list(islice(rest, 2))) == 2:
                    self._start()
                rest = chain(ahead, rest)
                if self._executor:
                    break
            if not (taken := list(islice(rest, 1))):
                return
            began = perf_counter()
            value = function(taken[0])
            self._spent += perf_counter() - began
            yield value
        try:
            for future in _in_order(lambda item: self._executor.submit(function, item), rest, self._jobs or 1):
                yield future.result()
        except BrokenExecutor as error:
            raise SimError("jobs: a worker process was killed, perhaps for lack of memory; use fewer --jobs") from error


class _DaskWorkers:
    def __init__(self, address: str, cleanup: ExitStack) -> None:
        if not find_spec("distributed"):
            raise SimError("scheduler: Dask is not installed; run pip install 'ascend-sim[cluster]'")
        from distributed import Client

        self._address = address
        try:
            self._client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, RuntimeError) as error:
            raise SimError(
                f"scheduler: cannot reach {address!r} ({error}); give the tcp://HOST:PORT that `dask scheduler` prints"
            ) from None
        cleanup.callback(self._client.close)
        self._require_workers()

    def _require_workers(self) -> None:
        """Dask itself would wait for ever."""
        try:
            self._client.wait_for_workers(1, timeout=3 * CONNECT_SECONDS)
        except TimeoutError:
            raise SimError(f"scheduler: it has no workers; start some with `dask worker {self._address}`") from None

    def _value(self, future: Any) -> Any:
        while not future.done():
            try:
                future.exception(timeout=CONNECT_SECONDS)
            except TimeoutError:
                self._require_workers()
        return future.result()

    def map(self, function: Callable[[Item], Output], items: Iterable[Item], /) -> Iterator[Output]:
        from distributed import KilledWorker

        def submit(item: Item) -> Any:
            # Dask would look inside a list or tuple argument for tasks of its own.
            return self._client.submit(lambda: function(item), pure=False)

        try:
            threads = max(1, sum(self._client.nthreads().values()))
            yield from map(self._value, _in_order(submit, iter(items), threads))
        except (KilledWorker, CancelledError) as error:
            raise SimError(f"scheduler: {self._address} gave up on a task ({error}); see the cluster's logs") from None


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None, for_programs: bool = False) -> Iterator[Workers]:
    """`jobs` local processes, one per core by default, or the Dask cluster at the address `scheduler`.

    Users' programs run one at a time by default, since two may write the same file.
    """
    if for_programs and scheduler:
        raise SimError("scheduler: a program runs on this machine, where its files are; use jobs instead")
    jobs = 1 if for_programs and jobs is None else jobs
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise SimError(f"jobs: {jobs} is not allowed; use 1 to {MAX_JOBS}")
    if jobs is not None and scheduler:
        raise SimError("jobs: a cluster has its own number of workers; give jobs or scheduler, not both")
    with ExitStack() as cleanup:
        yield _DaskWorkers(scheduler, cleanup) if scheduler else _LocalWorkers(jobs, cleanup)


def unreported(done: int, total: int) -> None:
    """The `OnProgress` of a caller that shows none."""


def reported(items: Iterable[Item], total: int, on_progress: OnProgress) -> Iterator[Item]:
    for done, item in enumerate(items, start=1):
        on_progress(done, total)
        yield item
