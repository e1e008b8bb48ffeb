"""Remember under which identifier each answer was typed, even after the kernel has restarted."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from IPython.core.getipython import get_ipython

FILE = ".heldout-answers.json"  # beside the notebook. It holds a hash of each answer


def earlier_identifier(question: str, answer: str, identifier: str) -> str | None:
    """The identifier under which this same answer was first checked, if it was another."""
    if get_ipython() is None or "NBGRADER_EXECUTION" in os.environ:
        return None
    digest = hashlib.sha256(answer.encode(errors="replace")).hexdigest()[:16]
    seen: dict[str, list[str]] = {}
    with suppress(OSError, ValueError, TypeError):
        seen = dict(json.loads(Path(FILE).read_bytes()))
    match seen.get(question):
        case [known, str(earlier)] if known == digest:
            return earlier if earlier != identifier else None
    with suppress(OSError):  # a folder that cannot be written to is no reason to fail a check
        Path(FILE).write_text(json.dumps(seen | {question: [digest, identifier]}))
    return None
