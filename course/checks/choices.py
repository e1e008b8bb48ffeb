"""Questions answered by choosing one option, or several."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from course.checks.question import Question
from course.checks.report import CheckFailed, Finding

LONGEST_TEXT = 1000
FILLERS = {"and", "option", "options", "answer", "choice"}


class Choice(Question):
    """One of `options`, or `several`. Options are letters ("abcd") or a list of single words."""

    def __init__(
        self, name: str = "", options: Iterable[str] = "abcd", *, several: bool = False
    ) -> None:
        super().__init__(name)
        self.options = [option.casefold() for option in options]
        self.several = several

    def read(self, answer: Any) -> list[str]:
        parts = answer if isinstance(answer, list | tuple | set | frozenset) else [answer]
        chosen = set()
        if all(isinstance(part, str) and len(part) <= LONGEST_TEXT for part in parts):
            chosen = {word for part in parts for word in self._words(part)}
        if not chosen or not chosen <= set(self.options):
            raise CheckFailed(f"Choose from {', '.join(self.options)}, and type it in quotes.")
        if len(chosen) > 1 and not self.several:
            raise CheckFailed(f"Choose one option: the answer names {len(chosen)}.")
        return sorted(chosen)

    def matches(self, value: list[str], target: Any) -> bool:
        return value == self.read(target)

    def preview(self, value: list[str]) -> str:
        return f"Read as {', '.join(value)}."

    def diagnose(self, value: list[str]) -> Finding:
        if not self.several:
            return super().diagnose(value)
        if set(value) < set(self.read(self.key)):
            return Finding("wrong", "What you chose is right, but there is more.")
        return Finding("wrong", "At least one of your choices does not belong.")

    def _words(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFKC", text).casefold()
        words = [word for word in re.findall(r"\w+(?:-\w+)*", text) if word not in FILLERS]
        if all(word in self.options for word in words):
            return words
        if self.several and len(words) == 1 and len(set(words[0])) == len(words[0]):
            return list(words[0])  # "ac"
        labels = re.findall(r"(?:^|[\s(])(\w)[).:](?!\w)", text)  # "b) and the option's own words"
        return labels if labels and labels[0] == words[0] else words
