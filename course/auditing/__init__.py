"""Turn the course on a table of your own.

files, cells, columns, labels and table prepare the data. twins and ways find related rows. models
and evidence do the fitting, findings and advice put it into words, and report and page show it.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from course.auditing.report import Audit

# The imports wait inside the functions, so that a bad file is refused before they are paid for.


def audit(
    X: Any,
    y: Any,
    groups: Any = None,
    model: Any = None,
    *,
    task: str | None = None,
    keep: Iterable[str] = (),
) -> "Audit":
    """Find out how well y can be predicted for new rows, and what would fake a better result.

    X is an array, a DataFrame or a list of formulas. Formulas and text factors become features.
    Identifiers are left out and named, unless they are in `keep`. Rows that share a label in
    `groups`, which may be a column's name, are held out together. `model` is any scikit-learn
    estimator, and by default the better of PLS and a forest. `task` is "regression" or
    "classification", and by default follows from the model or from y.
    """
    from course.auditing.report import Audit
    from course.auditing.table import Table

    return Audit(Table.of(X, y, groups, _task_of(model, task), keep), model)


def audit_file(
    path: str | Path,
    target: str,
    group: str | None = None,
    *,
    ignore: Iterable[str] = (),
    sheet: str | None = None,
    task: str | None = None,
    keep: Iterable[str] = (),
) -> "Audit":
    """Audit the column `target` of a CSV or xlsx file, as `course audit` does."""
    from course.auditing.files import read_sheet

    found = read_sheet(Path(path), target, sheet)

    from course.auditing.table import Table

    ignore, keep, command = list(ignore), list(keep), ["course", "audit", str(path)]
    options = [("target", target), ("group", group), ("sheet", sheet), ("task", task)]
    for option, value in [*options, *(("ignore", n) for n in ignore), *(("keep", n) for n in keep)]:
        command += [f"--{option}", value] if value else []
    table = Table.of_sheet(found, target, group, ignore, task, keep)

    from course.auditing.report import Audit

    return Audit(replace(table, command=tuple(command)), None)


def _task_of(model: Any, task: str | None) -> str | None:
    from sklearn.base import is_classifier

    if model is None:
        return task
    if isinstance(model, type) or not hasattr(model, "fit"):
        raise TypeError(f"model must be an estimator, such as PLS(5), not {model!r}.")
    its_task = "classification" if is_classifier(model) else "regression"
    if task not in (None, its_task):
        raise ValueError(f"The task is {task}, but a {type(model).__name__} does {its_task}.")
    return its_task
