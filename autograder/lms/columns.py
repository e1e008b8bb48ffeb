"""Choose a unit's column among a sheet's assignments, or ask."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

from autograder.errors import UserError

NOT_PART_OF_A_TITLE = {
    "unit", "directed", "work", "assignment", "homework", "lab", "notebook", "held", "out", "and",
}  # fmt: skip
ANOTHER_KIND = {"quiz", "exam", "midterm", "final", "attendance", "participation", "essay"}


@dataclass(frozen=True)
class Wanted:
    """How to recognise the unit's column."""

    unit: str
    other_units: Collection[str] = ()
    column: str | None = None  # the instructor's choice
    download_title: str = ""


def words(text: str) -> list[str]:
    """Words and numbers, whatever their case, accents and punctuation."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return [word.lstrip("0") or "0" for word in re.findall(r"[^\W\d_]+|\d+", plain.casefold())]


def choose_column(headers: list[str], columns: dict[int, re.Match[str]], wanted: Wanted) -> int:
    titles = {column: match["title"] for column, match in columns.items()}
    if not titles:
        raise UserError(
            "The sheet has no assignment's column. Create the assignment on the platform, then "
            "download the sheet again."
        )
    if wanted.column is not None:
        by_id = [column for column, match in columns.items() if match["id"] == wanted.column]
        return by_id[0] if len(by_id) == 1 else named_column(headers, titles, wanted.column)
    free = [c for c, title in titles.items() if not _names_another_unit(title, wanted)]
    fits = [c for c, title in titles.items() if words(title) == words(wanted.download_title)]
    fits = fits or [c for c in free if _names_unit(titles[c], wanted.unit)]
    if not fits and len(titles) == 1:
        fits = [c for c in free if ANOTHER_KIND.isdisjoint(words(titles[c]))]
    if len(fits) != 1:
        choices = "".join(f"\n  {headers[column]}" for column in fits or titles)
        raise UserError(
            f"{len(fits) or 'No'} columns of the sheet are named like {wanted.unit}. "
            f"Choose one with --column, by its title or its id:{choices}"
        )
    return fits[0]


def _names_unit(title: str, unit: str) -> bool:
    """`Unit 3`, `Cross-validation` and `03_cross_validation` name it. `Quiz 3` does not."""
    own, said = set(words(unit)), set(words(title))
    numbers = {word for word in own if word.isdigit()}
    named = (own - numbers or own) <= said
    numbered = bool(numbers) and numbers | {"unit"} <= said
    return said - NOT_PART_OF_A_TITLE <= own and (named or numbered)


def _names_another_unit(title: str, wanted: Wanted) -> bool:
    numbered = re.search(r"\bunit (\d+)", " ".join(words(title)))
    if numbered and numbered[1] not in words(wanted.unit):
        return True
    exact = words(title) == words(wanted.unit)
    return not exact and any(_names_unit(title, other) for other in wanted.other_units)


def named_column(headers: list[str], titles: dict[int, str], name: str) -> int:
    fits = [c for c in titles if words(name) in (words(titles[c]), words(headers[c]))]
    if len(fits) != 1:
        choices = "".join(f"\n  {headers[column]}" for column in fits or titles)
        raise UserError(f"--column {name!r} fits {len(fits)} of these columns:{choices}")
    return fits[0]
