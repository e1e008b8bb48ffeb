"""Start and end workers: forked from a warm parent or, where there is no fork, spawned."""

import os
import signal
import socket
import struct
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

import psutil

from autograder.execution import wire
from autograder.execution.launch import launch

# To the warm parent, FORK asks for a worker and any other number gives a worker back.
PID = struct.Struct("q")
FORK = 0


@dataclass(frozen=True)
class Worker:
    """A process that leads a process group of its own."""

    pid: int
    requests: IO[bytes]
    replies: IO[bytes]

    def interrupt(self) -> None:
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGINT)

    def family(self) -> list[psutil.Process]:
        if sys.platform == "win32":
            leader = psutil.Process(self.pid)
            return [leader, *leader.children(recursive=True)]
        members = []
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getpgid(pid) == self.pid:
                    members.append(psutil.Process(pid))
        return members

    def kill(self) -> None:
        if sys.platform == "win32":
            with suppress(psutil.Error):
                for process in self.family():
                    process.kill()
        else:
            kill_group(self.pid)

    def close(self) -> None:
        self.kill()
        self.replies.close()
        with suppress(OSError):
            self.requests.close()


def kill_group(leader: int) -> None:
    for kill in (os.kill, os.killpg):  # a worker that has only just started has no group yet
        with suppress(ProcessLookupError, PermissionError):
            kill(leader, signal.SIGKILL)


class Workers:
    """Gives out a fresh worker for each attempt at a submission."""

    def __init__(self, settings: dict[str, Any], folder: Path, fork: bool) -> None:
        self._settings = settings
        self._folder = folder
        self._log = folder / "start-up.log"
        self._lock = threading.Lock()
        self._parent = None
        if fork:
            self._socket, theirs = socket.socketpair()
            with theirs:
                self._settings = settings | {"socket": theirs.fileno()}
                self._parent = self._launch("fork_workers", pass_fds=[theirs.fileno()])

    @contextmanager
    def fresh(self) -> Iterator[Worker]:
        worker, release = self._fork() if self._parent else self._spawn()
        try:
            yield worker
        finally:
            worker.close()
            release()

    def last_words(self) -> str:
        """The end of what Python wrote while it failed to start."""
        return self._log.read_text(errors="replace").strip().rpartition("\n")[2]

    def close(self) -> None:
        if self._parent:
            self._parent.kill()
            self._parent.wait()

    def _launch(self, function: str, **options: Any) -> Any:
        with self._log.open("ab") as log:
            process = launch("worker.parent", function, self._folder, stderr=log, **options)
        wire.send(cast(IO[bytes], process.stdin), self._settings)
        return process

    def _spawn(self) -> tuple[Worker, Callable[[], object]]:
        process = self._launch("be_a_worker")
        return Worker(process.pid, process.stdin, process.stdout), process.wait

    def _fork(self) -> tuple[Worker, Callable[[], object]]:
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        with self._lock:
            socket.send_fds(self._socket, [PID.pack(FORK)], [their_requests, their_replies])
            os.close(their_requests)
            os.close(their_replies)
            answer = self._socket.recv(PID.size)
        if not answer:
            raise ConnectionError
        (pid,) = PID.unpack(answer)
        worker = Worker(pid, os.fdopen(requests, "wb"), os.fdopen(replies, "rb"))
        return worker, lambda: self._socket.sendall(answer)
