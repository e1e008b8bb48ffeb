"""Messages between processes: one line of JSON each, and never a pickle."""

import json
from typing import IO, Any


def encode(message: Any) -> bytes:
    # A lone surrogate, which no notebook can hold, becomes a question mark.
    return json.dumps(message, ensure_ascii=False, default=str).encode(errors="replace") + b"\n"


def send(stream: IO[bytes], message: Any) -> None:
    stream.write(encode(message))
    stream.flush()


def decode(line: bytes) -> Any:
    """None for the empty line that is read when the other side has gone."""
    return json.loads(line) if line else None


def receive(stream: IO[bytes]) -> Any:
    return decode(stream.readline())
