"""A progress bar that shows only once the work has proved long."""

import builtins
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
PATIENCE_SECONDS = 2.0


def progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    start = time.monotonic()
    items = iter(items)
    for done, item in enumerate(items, start=1):
        yield item
        if done < total and time.monotonic() - start > PATIENCE_SECONDS:
            from tqdm import tqdm

            # A notebook shows stderr as a warning, and nbgrader fails a test cell for it.
            stream = sys.stdout if hasattr(builtins, "__IPYTHON__") else sys.stderr
            yield from tqdm(items, label, total, leave=False, file=stream, initial=done)
