"""Questions answered by dealing rows into folds. Any valid way of doing so is right."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import islice
from numbers import Real
from typing import Any, Self

from course.checks.question import Question
from course.checks.report import CheckFailed, Finding


class Folds(Question):
    """Folds for `rows` rows: a label for each row, each fold's rows, or (train, test) pairs."""

    def __init__(self, name: str = "", *, rows: int) -> None:
        super().__init__(name)
        self.rows = rows
        self.groups: Sequence[Hashable] | None = None
        self.spread: int | None = 1

    def expect(
        self,
        key: int,
        *,
        groups: Iterable[Hashable] | None = None,
        spread: int | None = None,
        **feedback: Any,
    ) -> Self:
        """Expect `key` folds that keep `groups` whole and differ in size by `spread` at most.

        Unless it is given, the spread is 1 without groups and is free with them.
        """
        self.groups = None if groups is None else list(groups)
        self.spread = 1 if spread is None and groups is None else spread
        return super().expect(key, **feedback)

    def read(self, answer: Any) -> list[Hashable]:
        entries = self._entries(answer)
        if not all(isinstance(entry, str | Real) for entry in entries):
            return self._labels([self._test_rows(entry) for entry in entries])
        if len(entries) != self.rows:
            raise CheckFailed(f"Give a fold for each of {self.rows} rows, not {len(entries)}.")
        return [entry.strip().casefold() if isinstance(entry, str) else entry for entry in entries]

    def matches(self, value: list[Hashable], target: Any) -> bool:
        if isinstance(target, int):
            return self._fault(value) is None
        labels = self.read(target)  # a named mistake: the same folds, however they are labelled
        return len(set(zip(value, labels, strict=True))) == len(set(value)) == len(set(labels))

    def preview(self, value: list[Hashable]) -> str:
        return f"Read as folds of {', '.join(map(str, Counter(value).values()))} rows."

    def diagnose(self, value: list[Hashable]) -> Finding:
        return self._fault(value) or super().diagnose(value)

    def _fault(self, labels: list[Hashable]) -> Finding | None:
        sizes = Counter(labels).values()
        if len(sizes) != self.key:
            message = f"The question asks for {self.key} folds, and the answer has {len(sizes)}."
            return Finding("wrong", message, "wrong number of folds")
        fold_of: dict[Hashable, Hashable] = {}
        for group, label in zip(self.groups or range(self.rows), labels, strict=True):
            if fold_of.setdefault(group, label) != label:
                message = f"{group} is in two folds, so it is tested by a model that trained on it."
                return Finding("wrong", message, "group split between folds")
        if self.spread is not None and max(sizes) - min(sizes) > self.spread:
            message = (
                f"Your folds hold from {min(sizes)} to {max(sizes)} rows. Make them more even."
            )
            return Finding("wrong", message, "uneven folds")
        return None

    def _entries(self, answer: Any) -> list[Any]:
        if isinstance(answer, str):
            text = answer[: 100 * self.rows]
            if len(lists := re.findall(r"[\[({]([\d, ]+)[\])}]", text)) > 1:  # "[0, 1], [2, 3]"
                return [[float(row) for row in re.findall(r"\d+", rows)] for rows in lists]
            words = re.findall(r"\w+", text)
            return list(words[0]) if len(words) == 1 else words  # "AABB"
        if not isinstance(answer, Iterable) or getattr(answer, "ndim", 1) == 0:
            raise CheckFailed(f"Give a list with the fold of each of the {self.rows} rows.")
        entries = answer.values() if isinstance(answer, dict) else answer
        return list(islice(entries, 100 * self.rows))

    def _test_rows(self, fold: Any) -> list[Any]:
        entries = self._entries(fold)
        if len(entries) == 2 and not any(isinstance(entry, Real) for entry in entries):
            train, entries = self._entries(entries[0]), self._entries(entries[1])
            if len(set(self._numbers(train + entries))) != self.rows or (
                len(train + entries) != self.rows
            ):
                message = (
                    "Each round must train on all the rows that it does not test, and no others."
                )
                raise CheckFailed(message, "wrong", "training rows are not the rest")
        return self._numbers(entries)

    def _numbers(self, entries: list[Any]) -> list[Any]:
        if not all(isinstance(entry, Real) for entry in entries):
            raise CheckFailed("List the rows of each fold by their numbers.")
        return entries

    def _labels(self, folds: list[list[Any]]) -> list[Hashable]:
        placed = sorted((row, fold) for fold, rows in enumerate(folds) for row in rows)
        rows = [row for row, _ in placed]
        if rows not in (list(range(self.rows)), list(range(1, self.rows + 1))):
            message = f"Each of the {self.rows} rows must be in exactly one fold."
            raise CheckFailed(message, "wrong", "row left out or repeated")
        return [fold for _, fold in placed]
