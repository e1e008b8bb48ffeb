"""Messages between processes: one line of JSON each. Nothing is ever unpickled from a worker."""

import json
from typing import IO, Any


def send(stream: IO[bytes], message: Any) -> None:
    stream.write(json.dumps(message, default=str).encode() + b"\n")
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """None when the other side has gone."""
    return json.loads(stream.readline() or b"null")
