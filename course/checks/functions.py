"""Questions answered by writing a function, which is then tried on inputs it has not seen."""

import copy
import io
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from numbers import Real
from types import FrameType
from typing import Any, Self

import numpy as np

from course.checks.question import Question
from course.checks.remote import call_at_home
from course.checks.report import CheckFailed, Finding


class Function(Question):
    """A function. The visible check calls it on `example`, a tuple of arguments.

    `forbid` names the packages, modules or functions that would do the work for the student,
    such as "sklearn", "course.metrics" or "numpy.polyfit".
    """

    def __init__(
        self, name: str = "", *, example: tuple[Any, ...], forbid: Sequence[str] = ()
    ) -> None:
        super().__init__(name)
        self.example, self.forbid = example, forbid
        self.cases: Sequence[tuple[Any, ...]] = ()
        self.view: Callable[..., Any] | None = None
        self.tolerance = 0.0

    def expect(
        self,
        key: Callable[..., Any],
        *,
        cases: Sequence[tuple[Any, ...]] = (),
        view: Callable[..., Any] | None = None,
        tolerance: float = 1e-6,
        **feedback: Any,
    ) -> Self:
        """Expect what the function `key` returns for each tuple of arguments in `cases`.

        Where several results are right, `view(result, *arguments)` picks out what must agree.
        """
        if not cases or not all(isinstance(case, tuple) for case in cases):
            raise ValueError("Give cases: a list that holds a tuple of arguments for each trial.")
        self.cases, self.view, self.tolerance = cases, view, tolerance
        return super().expect(key, **feedback)

    def read(self, answer: Any) -> list[Any]:
        if not callable(answer):
            raise CheckFailed(f"{self.name} should be a function, defined with def.")
        return [self._try(answer, arguments) for arguments in (self.example, *self.cases)]

    def matches(self, value: list[Any], target: Any) -> bool:
        return all(self._agreements(value, target))

    def preview(self, value: list[Any]) -> str:
        return "The function runs on the example and returns a result."

    def diagnose(self, value: list[Any]) -> Finding:
        right = sum(self._agreements(value, self.key))
        return Finding("wrong", f"The function is right on {right} of {len(value)} trial inputs.")

    def _agreements(self, results: list[Any], target: Callable[..., Any]) -> Iterator[bool]:
        for result, arguments in zip(results, (self.example, *self.cases), strict=True):
            expected = self._viewed(_call(target, arguments, io.StringIO()), arguments)
            try:
                yield _same(self._viewed(result, arguments), expected, self.tolerance)
            except Exception:  # a result of another kind altogether
                yield False

    def _viewed(self, result: Any, arguments: tuple[Any, ...]) -> Any:
        if self.view is None:
            return result
        return _call(self.view, (result, *arguments), io.StringIO())

    def _try(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        try:
            result, has_printed, helpers = call_at_home(_observe, function, arguments, self.forbid)
        except (Exception, SystemExit) as error:
            # The error's text could quote a hidden input.
            where = f"on the example: {error}" if arguments is self.example else "on a new input."
            message = f"The function raised {type(error).__name__} {where}"[:300]
            raise CheckFailed(message, "wrong", "function raises an error") from None
        if helpers:
            message = f"Write the calculation yourself: this question does not allow {helpers[0]}."
            raise CheckFailed(message, "wrong", "calls a ready helper")
        if result is None and has_printed:
            raise CheckFailed("The function prints, but returns nothing. End it with return.")
        if result is None and arguments is self.example:
            raise CheckFailed("No answer yet: the function returns nothing.", "blank")
        return result


def _observe(
    function: Callable[..., Any], arguments: tuple[Any, ...], forbid: Sequence[str]
) -> tuple[Any, bool, list[str]]:
    """What a student's function returns, whether it prints, and the forbidden helpers it calls."""
    printed, called, result = io.StringIO(), set[str](), None
    with suppress(NotImplementedError):
        result = _call(_watched(function, called) if forbid else function, arguments, printed)
    helpers = [helper for helper in forbid if any(_belongs_to(name, helper) for name in called)]
    return result, bool(printed.tell()), helpers


def _call(function: Callable[..., Any], arguments: tuple[Any, ...], printed: io.StringIO) -> Any:
    """Call a function on copies of its arguments, quietly: any stderr would cost the points."""
    with redirect_stdout(printed), redirect_stderr(printed), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _run(function, copy.deepcopy(arguments))


def _run(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    result = function(*arguments)
    return list(result) if isinstance(result, Iterator) else result


def _watched(function: Callable[..., Any], called: set[str]) -> Callable[..., Any]:
    """The function, made to add to `called` the full name of each function that it sets off."""
    imports: list[FrameType] = []

    def note(frame: FrameType, event: str, _: Any) -> None:
        module = frame.f_globals.get("__name__")
        if event == "return" and imports and imports[-1] is frame:
            imports.pop()
        elif event == "call" and frame.f_code.co_name == "<module>":
            imports.append(frame)  # what a library runs as it is imported is not the student's call
        elif event == "call" and not imports:
            called.add(f"{module}.{frame.f_code.co_qualname}")

    def watched(*arguments: Any) -> Any:
        sys.setprofile(note)
        try:
            return _run(function, arguments)
        finally:
            sys.setprofile(None)

    return watched


def _belongs_to(name: str, helper: str) -> bool:
    """Whether a full name, such as numpy.lib._polynomial_impl.polyfit, falls under a helper's."""
    parts, wanted = name.split("."), helper.split(".")
    is_ours = name.startswith(("course.checks.", "course.__getattr__"))
    return parts[0] == wanted[0] and set(wanted) <= set(parts) and not is_ours


def _same(result: Any, expected: Any, tolerance: float) -> bool:
    """Whether two results hold the same values, in whatever containers."""
    if isinstance(expected, Mapping):
        return result.keys() == expected.keys() and all(
            _same(result[key], expected[key], tolerance) for key in expected
        )
    if isinstance(expected, set):
        return set(result) == expected and len(result) == len(expected)
    if isinstance(expected, str) or expected is None:
        return bool(result == expected)
    if isinstance(expected, list | tuple) and not all(isinstance(part, Real) for part in expected):
        pairs = zip(result, expected, strict=True)
        return all(_same(part, wanted, tolerance) for part, wanted in pairs)
    got, wanted = np.squeeze(np.asarray(result)), np.squeeze(np.asarray(expected))
    if got.shape != wanted.shape or wanted.dtype.kind not in "fc":
        return got.shape == wanted.shape and bool((got == wanted).all())
    with np.errstate(all="ignore"):
        near = abs(got - wanted) <= tolerance * abs(wanted) + 1e-9
    return bool((near | (got == wanted) | ((got != got) & (wanted != wanted))).all())
