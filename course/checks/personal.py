"""Numbers of a student's own, drawn from the identifier that they type.

An identifier picks one of 1,000 variants, so an author can try every one that any student could
get. Work already handed in is marked on these draws: the hashing here must never change.
"""

import copy
import hashlib
import inspect
import unicodedata
from collections.abc import Sequence
from itertools import count
from typing import Any, ClassVar, TypeVar

import numpy as np

from course.checks.memory import earlier_identifier
from course.checks.remote import StudentVariables, line_to_student
from course.checks.report import BAD, CheckFailed, show

VARIANTS = 1000
T = TypeVar("T")


def normalise(identifier: Any) -> str:
    """An identifier without its case and spaces."""
    text = unicodedata.normalize("NFKC", "" if identifier is None else str(identifier))
    return "".join(letter for letter in text.casefold() if letter.isprintable() and letter != " ")


def variant_of(identifier: str, unit: str, skip: frozenset[int] = frozenset()) -> int:
    """The variant of a unit that a normalised identifier gets."""
    if skip.issuperset(range(VARIANTS)):
        raise ValueError(f"All {VARIANTS} variants are skipped.")
    variants = (_hash(unit, identifier, attempt) % VARIANTS for attempt in count())
    return next(variant for variant in variants if variant not in skip)


def _hash(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256("/".join(map(str, parts)).encode()).digest())


class Personal:
    """Draws for the notebook's variable `identifier`. `skip` lists variants, as in "7 42"."""

    _latest: ClassVar["Personal | None"] = None

    def __init__(self, unit: str, skip: str = "") -> None:
        variables = StudentVariables(inspect.currentframe().f_back.f_globals)  # type: ignore[union-attr]
        self.unit, self.skip = unit, frozenset(map(int, skip.split()))
        self.identifier = normalise(variables.get("identifier"))
        self.variant = variant_of(self.identifier, unit, self.skip)
        self._student = line_to_student()  # one judge marks many, each on their own draws
        self._kept: dict[str, Any] = {}
        Personal._latest = self
        if not self.identifier:
            show(
                "These are not your own numbers yet. Type your identifier in its cell above, "
                "run that cell, and then run this one again.",
                BAD,
            )

    def numbers(
        self, name: str, low: float, high: float, step: float = 1, size: int | None = None
    ) -> Any:
        """A number from `low` to `high` in steps of `step`, or an array of `size` of them."""
        choices = round((high - low) / step) + 1
        steps = [self._random(name, place) % choices for place in range(size or 1)]
        values = [round(low + taken * step, 10) for taken in steps]
        return self.keep(name, values[0] if size is None else np.array(values))

    def pick(self, name: str, options: Sequence[Any], size: int | None = None) -> Any:
        """One of the options, or a list of `size` different ones in a random order."""
        if (size or 1) > len(options):
            raise ValueError(f"Cannot pick {size or 1} from {len(options)} options.")
        order = sorted(range(len(options)), key=lambda place: self._random(name, place))
        picked = [options[place] for place in order[: size or 1]]
        return self.keep(name, picked[0] if size is None else picked)

    def keep(self, name: str, value: T) -> T:
        """Remember something made from the draws, for a question to ask for with `drawn`."""
        self._kept[name] = copy.deepcopy(value)
        return value

    def copy_of(self, name: str) -> Any:
        return copy.deepcopy(self._kept[name])

    @classmethod
    def latest(cls) -> "Personal":
        if cls._latest is None or cls._latest._student is not line_to_student():
            raise CheckFailed("Run the cell that draws your own numbers first.")
        return cls._latest

    @classmethod
    def require_current(cls, variables: StudentVariables) -> None:
        """Stop a student from working on numbers that are not the ones they will be marked on."""
        typed = variables.get("identifier")
        if cls._latest and typed is not None and normalise(typed) != cls._latest.identifier:
            raise CheckFailed("Your identifier has changed: run the cell that draws your numbers.")

    @classmethod
    def warn_if_typed_earlier(cls, name: str, answer: str) -> None:
        """Tell a student whose answer is older than their identifier. The grader sees this too."""
        draw = cls._latest
        earlier = draw and earlier_identifier(f"{draw.unit}/{name}", answer, draw.identifier)
        if earlier is not None:
            show(
                f'You gave this answer when your identifier was "{earlier}", and your own numbers '
                "have changed since. If this question uses them, work it again.",
                BAD,
                {"earlier_identifier": str(earlier)},
            )

    def _random(self, name: str, place: int) -> int:
        return _hash(self.unit, self.variant, name, place)
