"""The evidence in plain sentences."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from course.auditing.columns import RESTATES, rows_named, share_explained
from course.auditing.evidence import Evidence
from course.auditing.files import quoted
from course.auditing.twins import n_sharing

OK, NOTE, ALARM = "ok", "note", "alarm"


@dataclass(frozen=True)
class Finding:
    title: str
    level: str  # "ok", "note" or "alarm"
    text: str
    unit: str  # the folder of the unit that explains it


def digits(value: float) -> str:
    """Three significant digits, trailing zeros included."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:#.3g}"


def shown(e: Evidence, error: float) -> str:
    return f"{error:.1%}" if e.table.classification else digits(error)


def measure(e: Evidence) -> str:
    return "error rate" if e.table.classification else "RMSE"


def has_skill(e: Evidence) -> bool:
    """One pure-noise table in twenty reaches p = 0.05, so a p-value near that needs support."""
    if e.interval[1] < e.baseline:
        return e.permutation.p_value <= 0.05 or e.grouping.pin_down(e.table.y)
    return e.permutation.p_value <= 0.01 and e.error < 0.99 * e.baseline


def headline(e: Evidence) -> str:
    """The number to report, with what is needed to judge it."""
    low, high = (shown(e, end) for end in e.interval)
    text = f"{measure(e)} {shown(e, e.error)} (roughly {low} to {high})"
    text += f", against a baseline of {shown(e, e.baseline)}"
    return text if has_skill(e) else f"no demonstrated skill: {text}"


def methods(e: Evidence) -> str:
    """Sentences for a paper's methods section."""
    how = f"{e.outer_folds}-fold cross-validation"
    if e.nested:
        repeated = f", repeated {e.repeats} times" * (e.repeats > 1)
        how = (
            f"double cross-validation ({e.outer_folds} outer folds{repeated}; {_complexity(e)} "
            f"chosen in {e.inner_folds} inner folds by the lowest error)"
        )
    if e.grouping.labels is not None:
        count = len(np.unique(e.grouping.labels))
        how += f", with {e.grouping.description} held out together ({count} groups)"
    if e.table.classification:
        also = f"balanced accuracy {e.held_out.balanced_accuracy:.1%}"
    else:
        also = f"MAE {digits(e.held_out.mae)}, Q² {e.held_out.q2:z.2f}"
    gaps = " Missing values were filled in from the training rows of each fold." * e.table.has_gaps
    return (
        f"We predicted {e.table.target} for {len(e.table.y)} rows by {e.model_name}, and estimated "
        f"the error by {how}.{gaps} The {measure(e)} was {shown(e, e.error)} ({also}), against "
        f"{shown(e, e.baseline)} for always predicting {_guess(e)}; a permutation test with "
        f"{len(e.permutation.shuffled)} shuffles gave p = {e.permutation.p_value:.2g}."
    )


def findings(e: Evidence) -> dict[str, Finding]:
    checks = (baseline, training, duplicates, leakage, giveaway, double_cv, learning, permutation)
    return {check.__name__: check(e) for check in checks}


def baseline(e: Evidence) -> Finding:
    text = (
        f"Always answering {_guess(e)} gives an {measure(e)} of {shown(e, e.baseline)}. "
        f"On held-out rows the model gives {shown(e, e.error)}"
    )
    if e.error >= 0.99 * e.baseline:
        level, text = ALARM, f"{text}, which is no better."
    else:
        level, text = (
            OK,
            f"{text}, which is {np.floor(100 - 100 * e.error / e.baseline):.0f}% less.",
        )
    if e.table.classification:
        text += f" Its balanced accuracy is {e.held_out.balanced_accuracy:.0%}."
        counts = pd.Series(e.table.y).value_counts()
        if len(rare := counts.index[counts < 5]):
            text += f" Fewer than 5 rows are too few to judge {quoted(rare)}."
            level = NOTE if level == OK else level
    return Finding("Does it beat a guess?", level, text, "03_cross_validation")


def training(e: Evidence) -> Finding:
    text = (
        f"The final model's {measure(e)} is {shown(e, e.training_error)} on its own training rows, "
        f"and {shown(e, e.cv_error)} in cross-validation. "
    )
    wide = e.cv_error > 1.5 * e.training_error + 0.05 * e.baseline
    text += "It fits much that does not carry over. " * wide + "Never report the first figure."
    title = "Training beside cross-validated error"
    return Finding(title, NOTE if wide else OK, text, "01_training_error")


def duplicates(e: Evidence) -> Finding:
    kinds = {
        "share their formula with another": e.twins.formula,
        "lie far closer to a few others than to the rest": e.twins.near,
    }
    if n_sharing(e.twins.identical) != n_sharing(e.twins.formula):
        kinds = {"are identical to another in every column used": e.twins.identical} | kinds
    found = [_sets(e, labels, kind) for kind, labels in kinds.items() if n_sharing(labels)]
    level = ALARM if found else OK
    if found and e.table.kind == "compositions" and not n_sharing(e.twins.formula):
        level = NOTE  # WCl5 and WCl6 are near too: the grouped folds tell whether it matters
    if e.grouping.twins_divided:
        found.append(
            "Holding them out together would leave too few groups, so every error on this page is "
            "for rows whose twins the model may have seen."
        )
    elif found and e.table.groups is not None and n_sharing(e.twins.formula):
        found.append("Your groups decide whether rows of one formula are held out together.")
    elif found:
        found.append("The number to report keeps each set on one side of every split.")
    if e.twins.coincidences:
        level = ALARM if found else NOTE
        found.append(
            f"{e.twins.coincidences} rows have the same values as another, as is usual when "
            "columns take few values. If they repeat one specimen, give that as the group."
        )
    text = " ".join(found) or "No row repeats or nearly repeats another."
    return Finding("Duplicate and near-duplicate rows", level, text, "04_leakage")


def leakage(e: Evidence) -> Finding:
    title = "Random beside grouped folds"
    if not e.comparisons:
        text = (
            "There were no groups to go by, so the folds are random. If rows share a sample, a "
            "batch or a day, give that as the group: the numbers alone do not always show it."
        )
        return Finding(title, NOTE if e.grouping.twins_divided else OK, text, "04_leakage")
    model, nearest = e.comparisons.values()
    text = (
        f"With {e.grouping.description} held out together, the {measure(e)} goes from "
        f"{shown(e, model.random)} under random folds to {shown(e, model.grouped)}. For a model "
        f"that copies the nearest training row, it goes from {shown(e, nearest.random)} to "
        f"{shown(e, nearest.grouped)}. "
    )
    if model.leaks:
        text += "Random folds leak: they reward remembering. Report the grouped figure."
    elif nearest.leaks:
        text += "Random folds leak, and would flatter any model that can remember its rows."
    else:
        text += "Neither rises by more than chance could explain. The grouped figure is reported."
    return Finding(title, ALARM if model.leaks or nearest.leaks else OK, text, "04_leakage")


def giveaway(e: Evidence) -> Finding:
    table, level, found = e.table, OK, []
    shares = share_explained(table.features.to_numpy(), table.y, table.classification)
    if copies := [name for name, why in table.left_out.items() if why == RESTATES]:
        level = ALARM
        found.append(f"Left out for restating the target: {quoted(copies)}.")
    if shares.max() > 0.95 and (len(shares) == 1 or table.kind == "spectra"):
        found.append("The target follows one signal closely, as it does in a calibration.")
    elif shares.max() > 0.95:
        level = ALARM if copies else NOTE
        found.append(
            f"The target is followed closely by {quoted(table.features.columns[shares > 0.95])} "
            f"(r² up to {shares.max():.3f}). Leave out any column that was worked out from the "
            "target, or will not be known when you predict, and audit again."
        )
    text = " ".join(found) or "None of the columns used tells nearly all about the target alone."
    return Finding("Does a column give the answer away?", level, text, "04_leakage")


def double_cv(e: Evidence) -> Finding:
    title = "Double cross-validation"
    if e.nested is None or e.curve is None:
        text = (
            "Your model was fitted as given, so one loop was enough. If you chose its settings by "
            "their score on these rows, the error is too low: pass the search itself, such as a "
            "GridSearchCV, and it is repeated inside every fold."
        )
        return Finding(title, NOTE, text, "07_double_cv")
    low, high = e.nested.chosen.min(), e.nested.chosen.max()
    choices = f"{low} every time" if low == high else f"{low} to {high}, median {e.nested.final}"
    text = (
        f"For {_complexity(e)}, the inner folds chose {choices}. Rows with no say in the choice "
        f"give an {measure(e)} of {shown(e, e.error)}. The lowest point of a single curve, "
        f"{shown(e, e.curve.cv_error.min())}, was picked for being lowest: do not report it."
    )
    return Finding(title, OK, text, "07_double_cv")


def learning(e: Evidence) -> Finding:
    title, unit = "Would more rows help?", "02_bias_and_variance"
    if e.learning is None or len(e.learning.sizes) < 3:
        return Finding(title, NOTE, "The model could not be fitted to fewer rows than these.", unit)
    sizes, errors = e.learning.sizes, e.learning.cv_error
    middle = len(sizes) // 2
    text = (
        f"From {sizes[middle]} to {sizes[-1]} training rows, the held-out {measure(e)} goes from "
        f"{shown(e, errors[middle])} to {shown(e, errors[-1])}. "
    )
    if not has_skill(e):
        text += "With no skill shown, the curve cannot say what more rows would bring."
    elif errors[-1] < 0.95 * errors[: middle + 1].min():
        text += "It is still falling, so more rows are likely to help."
    else:
        text += "It has nearly levelled off, so more rows would do little for this model."
    return Finding(title, OK, text, unit)


def permutation(e: Evidence) -> Finding:
    test = e.permutation
    as_good = round(test.p_value * (len(test.shuffled) + 1)) - 1
    text = (
        f"Of {len(test.shuffled)} runs with the target shuffled, {as_good or 'none'} did as well "
        f"as the real one (p = {test.p_value:.2g}). "
    )
    if test.p_value > 0.05 and e.grouping.pin_down(e.table.y):
        level = NOTE
        text += (
            "But groups of unequal size cannot trade their values, so the shuffles kept the "
            "differences between groups. The test could find skill only within them."
        )
    elif has_skill(e):
        level, text = OK, text + "Luck alone would seldom do this well."
    elif test.p_value <= 0.05:
        level, text = NOTE, text + "But the gain on the baseline is too small to rely on."
    else:
        level, text = ALARM, text + "Luck could explain the result: it shows no skill."
    return Finding("Could it be luck?", level, text, "09_classification")


def _guess(e: Evidence) -> str:
    return "the commonest class" if e.table.classification else "the mean"


def _complexity(e: Evidence) -> str:
    is_degree = e.nested is not None and e.nested.parameter == "degree"
    return "the degree" if is_degree else "the number of components"


def _sets(e: Evidence, labels: np.ndarray, kind: str) -> str:
    repeated = pd.Series(labels).duplicated(keep=False).to_numpy()
    count = len(np.unique(labels[repeated]))
    example = rows_named(e.table.features.index[labels == labels[repeated][0]])
    return f"{repeated.sum()} rows {kind} ({count} set{'s' * (count > 1)}, such as {example})."
