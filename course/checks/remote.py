"""Reach a student's answers from the judge, a process that never runs their code.

The autograder gives the judge one built-in function. It calls a function of ours in the student's
process, and returns what that gave as JSON. Anywhere else, the answers are simply at hand.
"""

import builtins
import sys
from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping, ValuesView
from decimal import Decimal
from itertools import count, islice
from numbers import Integral, Real
from typing import Any

import numpy as np
import pint

from course.checks.units import REGISTRY, parse_unit

MOST_VALUES = 1_000_000  # in one answer or result
MOST_ITERATED = 100_000  # of an iterator, which may have no end
CONTAINERS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
DTYPES = {"b": bool, "i": int, "u": np.uint64, "f": float, "c": complex, "U": str, "O": object}
# What an object that is not plain data may still be asked. No comparison is among these.
FORWARDED = ("__call__", "__iter__", "__len__", "__getitem__", "__float__", "__array__")

_kept: list[Any] = []  # in the student's process: the objects that the judge may ask about


def line_to_student() -> Callable[..., Any] | None:
    """In the judge, the function that reaches the present student's process."""
    return getattr(builtins, "__ask_student__", None)


class StudentVariables:
    """The variables of the notebook that is being marked. `own` are those of the calling cell."""

    def __init__(self, own: Mapping[str, Any]) -> None:
        self._own = own

    def get(self, name: str) -> Any:
        ask = line_to_student()
        return unpack(ask(_send_variable, name)) if ask else self._own.get(name)


Variables = StudentVariables | Mapping[str, Any]


def call_at_home(function: Callable[..., Any], answer: Any, *arguments: Any) -> Any:
    """`function(answer, *arguments)`, run in the process where the answer is."""
    if isinstance(answer, Remote) and (ask := line_to_student()):
        return unpack(ask(_send_result, function, answer, *arguments))
    return function(answer, *arguments)


class Remote:
    """An object that stays in the student's process, such as a function or a fitted model."""

    def __init__(self, number: int, text: str, name: str) -> None:
        self._number, self._text, self.__name__ = number, text, name

    def __repr__(self) -> str:
        return self._text

    def __reduce__(self) -> tuple[Any, ...]:
        return _kept_object, (self._number,)  # sent home, it is the object itself again

    def __deepcopy__(self, memo: Any) -> "Remote":
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return call_at_home(getattr, self, name)


def _kept_object(number: int) -> Any:
    return _kept[number]


def _send_variable(variables: Mapping[str, Any], name: str) -> Any:
    return pack(variables.get(name))


def _send_result(variables: Mapping[str, Any], function: Callable[..., Any], *given: Any) -> Any:
    return pack(function(*given))


def _call_method(value: Any, name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return getattr(value, name)(*arguments, **options)


def pack(value: Any, counter: Iterator[int] | None = None) -> Any:
    """A value as JSON can hold it. All but a plain one becomes a list that begins with its kind."""
    counter = counter or count()
    if next(counter) > MOST_VALUES:
        raise ValueError(f"The answer holds more than {MOST_VALUES:,} values.")

    def each(values: Any) -> list[Any]:
        return [pack(entry, counter) for entry in values]

    pandas = sys.modules.get("pandas")
    if isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
        dtype = array.dtype.kind if array.dtype.kind in DTYPES else "O"
        form = "array" if isinstance(value, np.ndarray) else "scalar"
        return [form, dtype, array.shape, each(array.flat[: MOST_VALUES + 1].tolist())]
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Integral):
        return int(value) if abs(int(value)) < 1e300 else float("inf")
    if isinstance(value, Real | Decimal):
        return float(value)
    if isinstance(value, complex):
        return ["complex", value.real, value.imag]
    if isinstance(value, bytes):
        return ["bytes", value.hex()]
    if value is ...:
        return ["ellipsis"]
    if isinstance(value, pint.Quantity):
        return ["quantity", pack(value.magnitude, counter), str(value.units)]
    if pandas and isinstance(value, pandas.Series):
        return ["series", *each([value.to_numpy(), list(value.index), value.name])]
    if pandas and isinstance(value, pandas.DataFrame):
        return ["frame", *each([value.to_numpy(), list(value.index), list(value.columns)])]
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return ["record", value._fields, each(value)]
    for kind, container in CONTAINERS.items():
        if isinstance(value, container):
            return [kind, each(value)]
    if isinstance(value, range | ValuesView):
        return ["list", each(value)]
    if isinstance(value, Mapping):
        default = getattr(value, "__missing__", None)  # as a Counter has
        return ["dict", each(value), each(value.values()), pack(default)]
    if isinstance(value, Iterator):
        return ["iterator", each(islice(value, MOST_ITERATED))]
    _kept.append(value)
    methods = [name for name in FORWARDED if hasattr(type(value), name)]
    name = str(getattr(value, "__name__", ""))
    return ["remote", len(_kept) - 1, str(value)[:200], name, type(value).__name__, methods]


def unpack(data: Any) -> Any:
    """The value that `pack` was given. The data may be forged, so only known types are made."""
    match data:
        case None | bool() | int() | float() | str():
            return data
        case ["array" | "scalar" as form, kind, shape, list(entries)]:
            values: Any = np.fromiter(map(unpack, entries), object)
            values = values.astype(DTYPES[kind]).reshape(shape)
            return values if form == "array" else values[()]
        case ["complex", real, imaginary]:
            return complex(real, imaginary)
        case ["bytes", str(digits)]:
            return bytes.fromhex(digits)
        case ["ellipsis"]:
            return ...
        case ["quantity", magnitude, str(unit)]:
            return REGISTRY.Quantity(np.asarray(unpack(magnitude), float)[()], parse_unit(unit))
        case ["series" | "frame" as form, values, index, names]:
            import pandas as pd

            if form == "series":
                return pd.Series(unpack(values), unpack(index), name=unpack(names))
            return pd.DataFrame(unpack(values), unpack(index), unpack(names)).infer_objects()
        case ["record", list(fields), list(entries)]:
            return namedtuple("Result", fields, rename=True)(*map(unpack, entries))
        case [str(kind), list(entries)]:
            return (iter if kind == "iterator" else CONTAINERS[kind])([*map(unpack, entries)])
        case ["dict", list(keys), list(values), missing]:
            made = type("dict", (dict,), {"__missing__": unpack(missing)}) if missing else dict
            return made(zip(map(unpack, keys), map(unpack, values), strict=True))
        case ["remote", int(number), str(text), str(name), str(kind), list(methods)]:
            forwarded = {each: _forwarding(each) for each in FORWARDED if each in methods}
            return type(kind, (Remote,), forwarded)(number, text, name)
    raise ValueError("The answer could not be passed to the judge.")


def _forwarding(name: str) -> Callable[..., Any]:
    return lambda self, *given, **options: call_at_home(_call_method, self, name, given, options)
