"""Check what a worker sends back. It has run a student's code, so none of it is trusted."""

import re
from typing import Any

from autograder.execution.jobs import Output

JSON_TYPE = re.compile(r"application/(.*\+)?json")
DEEPEST = 60
MOST_CONCERNS = 5
LONGEST_CONCERN = 300


def error_output(name: str, message: str) -> Output:
    traceback = [f"{name}: {message}"]
    return {"output_type": "error", "ename": name, "evalue": message, "traceback": traceback}


def read_reply(reply: Any, count: int) -> tuple[list[Output], list[str]]:
    """The outputs and concerns of the cell with this execution count, or ValueError."""
    match reply:
        case {"count": int(echoed), "outputs": list(outputs), "concerns": list(concerns)} if (
            echoed == count
        ):
            brief = [str(concern)[:LONGEST_CONCERN] for concern in concerns[:MOST_CONCERNS]]
            printable = ["".join(filter(str.isprintable, concern)) for concern in brief]
            return [_output(output, count) for output in outputs], printable
    raise ValueError("not a reply")


def _output(output: Any, count: int) -> Output:
    match output:
        case {"output_type": "stream", "name": "stdout" | "stderr" as name, "text": str(text)}:
            return {"output_type": "stream", "name": name, "text": text}
        case {"output_type": "error", "ename": str(name), "evalue": str(text), "traceback": list()}:
            return error_output(name, text) | {"traceback": list(map(str, output["traceback"]))}
        case {
            "output_type": "display_data" | "execute_result" as kind,
            "data": dict(data),
            "metadata": dict(metadata),
        }:
            shown = {
                "output_type": kind,
                "data": {mime: value for mime, value in data.items() if _fits(mime, value)},
                "metadata": metadata if _shallow(metadata) else {},
            }
            return shown | {"execution_count": count} if kind == "execute_result" else shown
    raise ValueError("not an output")


def _fits(mime: str, value: Any) -> bool:
    return _shallow(value) if JSON_TYPE.fullmatch(mime) else isinstance(value, str)


def _shallow(value: Any, room: int = DEEPEST) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return room > 0 and all(_shallow(item, room - 1) for item in value)
    return True
