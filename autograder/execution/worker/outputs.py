"""Gather a cell's outputs as a notebook would hold them, and bound them as they come."""

import base64
import io
import json
import os
import tempfile
from contextlib import suppress
from typing import IO, Any

Output = dict[str, Any]

STREAMS = {"stdout": 1, "stderr": 2}
LONGEST_TEXT = 100_000  # characters of each stream in a cell
MOST_OUTPUTS = 1000  # in a cell
RESERVE = 10_000  # characters that each cell may show even when the submission has used its limit
SHORT = 200
CUT = "\n... Output truncated ...\n"


class Outputs:
    def __init__(self, limit: int) -> None:
        self.widgets: set[str] = set()  # Output widgets that are now catching what is shown
        self.pid = os.getpid()
        self._limit = self._room = limit
        self._files: dict[str, IO[bytes]] = {}
        self._reset()

    def refill(self) -> None:
        self._room = self._limit

    def capture_descriptors(self) -> None:
        """Catch what C code and other programs write. The limit on file size bounds it."""
        self.pid = os.getpid()
        for name, descriptor in STREAMS.items():
            self._files[name] = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
            os.dup2(self._files[name].fileno(), descriptor)

    def write(self, name: str, text: str) -> None:
        left = self._text_room[name]
        if not text or left < 0 or self.widgets:
            return
        if self._clear_next:
            self.clear(wait=False)
        self._text_room[name] -= len(text)
        continues = self._outputs and self._outputs[-1].get("name") == name
        # Beyond the most outputs, text joins the last output of its stream.
        if not continues and (len(self._outputs) < MOST_OUTPUTS or name not in self._latest):
            self._latest[name] = []
            stream = {"output_type": "stream", "name": name, "text": self._latest[name]}
            self._outputs.append(stream)
        self._latest[name].append(text if len(text) <= left else text[:left] + CUT)

    def show(self, kind: str, data: Any, metadata: Any, display_id: str | None = None) -> None:
        if self._make_way(kind):
            output = {"output_type": kind, **self._within_limit(data, metadata)}
            self._outputs.append(output)
            if display_id:
                self._displays.setdefault(display_id, []).append(output)

    def update(self, data: Any, metadata: Any, display_id: str) -> None:
        for output in self._displays.get(display_id, []):
            self._room += _size(output)
            output.update(self._within_limit(data, metadata))

    def error(self, output: Output) -> None:
        if self._make_way("error"):
            self._outputs.append(output)

    def has(self, kind: str) -> bool:
        return any(output["output_type"] == kind for output in self._outputs)

    def clear(self, wait: bool) -> None:
        if self.widgets:
            return
        self._clear_next = wait
        if not wait:
            self._room += sum(_size(output) for output in self._outputs if "data" in output)
            self._reset()

    def take(self) -> list[Output]:
        self.widgets.clear()
        self._drain()
        outputs = [o | {"text": "".join(o["text"])} if "text" in o else o for o in self._outputs]
        self._room -= sum(len(output.get("text", "")) for output in outputs)
        self._reset()
        return outputs

    def _reset(self) -> None:
        self._outputs: list[Output] = []
        self._latest: dict[str, list[str]] = {}
        self._displays: dict[str, list[Output]] = {}
        self._text_room = dict.fromkeys(STREAMS, min(LONGEST_TEXT, max(self._room, RESERVE)))
        self._floor = min(0, self._room - RESERVE)
        self._clear_next = False

    def _make_way(self, kind: str) -> bool:
        """Whether to keep an output. The first of its kind always has room: it may be a verdict."""
        if self.widgets:
            return False
        self._drain()
        if self._clear_next:
            self.clear(wait=False)
        return len(self._outputs) < MOST_OUTPUTS or not self.has(kind)

    def _drain(self) -> None:
        for name, file in self._files.items():
            with suppress(OSError):  # the code closed it
                if file.seek(0, os.SEEK_END):
                    file.seek(0)
                    self.write(name, file.read(4 * LONGEST_TEXT + 4).decode(errors="replace"))
                    file.truncate(0)

    def _within_limit(self, data: Any, metadata: Any) -> Output:
        text = json.dumps({"data": data, "metadata": metadata or {}}, default=_plain)
        if self._room - len(text) < self._floor:
            plain = str(data.get("text/plain", ""))
            if len(plain) > SHORT or len(data) > 1:  # a number may be a test's points
                plain = plain[:SHORT] + CUT
            text = json.dumps({"data": {"text/plain": plain}, "metadata": {}})
        self._room -= len(text)
        return json.loads(text)


class Stream(io.TextIOBase):
    """`sys.stdout` or `sys.stderr`."""

    encoding = "utf-8"

    def __init__(self, name: str, outputs: Outputs) -> None:
        self.name = name
        self._outputs = outputs

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        if os.getpid() == self._outputs.pid:
            self._outputs.write(self.name, text)
        else:  # in a process that the code forked
            os.write(self.fileno(), text.encode(errors="replace"))
        return len(text)

    def fileno(self) -> int:
        return STREAMS[self.name]

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Later cells still need it."""


def _size(output: Output) -> int:
    return len(json.dumps({"data": output["data"], "metadata": output["metadata"]}))


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.tolist() if hasattr(value, "tolist") else str(value)
