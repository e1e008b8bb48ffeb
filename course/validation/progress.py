"""A progress bar that shows only once the work has proved long."""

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

            # Not on stderr, where any text makes nbgrader fail a test cell.
            yield from tqdm(items, label, total, leave=False, file=sys.stdout, initial=done)
