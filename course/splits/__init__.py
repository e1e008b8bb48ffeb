"""Ways to hold rows out. Every split here also works as `cv=` in scikit-learn."""

from course.splits.folds import Folds, Split
from course.splits.grouped import by_chemical_system, by_element, by_group
from course.splits.in_time import forward
from course.splits.plain import (
    interleaved,
    kfold,
    leave_n_out,
    leave_one_out,
    repeated,
    stratified,
    train_test,
)
from course.splits.sharing import Overlap, overlap

__all__ = [
    "Folds",
    "Overlap",
    "Split",
    "by_chemical_system",
    "by_element",
    "by_group",
    "forward",
    "interleaved",
    "kfold",
    "leave_n_out",
    "leave_one_out",
    "overlap",
    "repeated",
    "stratified",
    "train_test",
]
