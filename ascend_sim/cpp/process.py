"""The child process: starting it, talking to it, and seeing how it ends. runtime/contexts.cpp is the other side."""

import os
import signal
import socket
import subprocess
import sys
import time
import weakref
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ascend_sim.cpp.shared_memory import SharedMemory

MAX_MEMORY_BYTES = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2
"""For a program's host memory, and again for its device memory."""
_SECONDS_TO_REPORT = 5
# A bare Python loads the runtime, since a compiler may guess the system's dynamic loader wrongly.
_START = (
    "import ctypes, os, sys; library, *numbers, file = sys.argv[1:];"
    " ctypes.CDLL(library).ascend_sim_serve(*map(int, numbers), os.fsencode(file))"
)


class ChildOrder(IntEnum):
    ANSWER = 0
    CALL = 1
    START_BLOCK = 2


class Message(NamedTuple):
    reason: str
    """ "asked" if the last call waits for an answer, "more" if the log was full, and "returned" at the end."""
    new_rows: list[list[Any]]
    symbols: bytes
    addresses: bytes


class ChildEnded(Exception):
    """The child is gone or stopped. If it crashed or ran out of time, its control page says where."""

    def __init__(self, status: int | None = None, timed_out: bool = False) -> None:
        self.status, self.timed_out = status, timed_out
        """`status` is None unless it exited, and negative for a signal that it could not catch."""


def _kill(child: "subprocess.Popen[bytes]", channel: socket.socket, descriptor: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)  # with whatever it started
    child.wait()
    channel.close()
    os.close(descriptor)


class ChildProcess:
    def __init__(self, runtime: Path, name: str, quiet_seconds: int) -> None:
        self.memory = SharedMemory()
        self._channel, theirs = socket.socketpair()
        descriptors = theirs.fileno(), self.memory.descriptor
        sys.stdout.flush()
        with theirs:
            arguments = map(str, (runtime, *descriptors, MAX_MEMORY_BYTES >> 20, quiet_seconds, os.path.abspath(name)))
            command = [sys.executable, "-I", "-S", "-c", _START, *arguments]
            self._child = subprocess.Popen(command, pass_fds=descriptors, process_group=0)
        self.pid = self._child.pid
        self.close = weakref.finalize(self, _kill, self._child, self._channel, self.memory.descriptor)
        self._stream = self._channel.makefile("rb", buffering=1 << 16)
        self._decoder = msgspec.msgpack.Decoder(Message)
        self._deadline = self._armed_at = 0.0

    def allow(self, seconds: float) -> None:
        """Start the clock afresh."""
        self._deadline, self._armed_at = time.monotonic() + seconds, 0.0

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        self._deadline += time.monotonic() - start

    def send(self, order: ChildOrder, context: int, words: Sequence[int]) -> None:
        with suppress(OSError):  # the next `receive` says how it ended
            self._channel.sendall(array("Q", [order, context, len(words), *words]))

    def receive(self) -> Message:
        now = time.monotonic()
        try:
            if now >= self._deadline:
                raise TimeoutError
            if now - self._armed_at > 0.1:  # setting it is a system call
                self._channel.settimeout(self._deadline - now)
                self._armed_at = now
            head = self._stream.read(8)
            if size := int.from_bytes(head, sys.byteorder):
                return self._decoder.decode(self._stream.read(size))
        except TimeoutError:
            self._child.send_signal(signal.SIGXCPU)
            self._await_stop()
            raise ChildEnded(timed_out=True) from None
        except (ConnectionError, msgspec.DecodeError):
            head = b""
        if head:
            raise ChildEnded
        self._await_stop()
        raise ChildEnded(self._child.poll() if self._child.poll() is not None else -signal.SIGKILL)

    def _await_stop(self) -> None:
        end = time.monotonic() + _SECONDS_TO_REPORT
        options = os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT
        while self._child.returncode is None and not os.waitid(os.P_PID, self.pid, options) and time.monotonic() < end:
            time.sleep(0.002)
