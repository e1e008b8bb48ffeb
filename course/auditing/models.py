"""The models that the audit tries: PLS and a forest, or the user's own."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from course import PLS, PLSDA, SNV
from course.auditing.table import Table

MOST_COMPONENTS, TREES = 25, 50
FOREST = f"a forest of {TREES} extremely randomised trees"


class NearestClass(PLSDA):
    """PLS-DA that picks the class with the nearest mean score, so that a rare class can win."""

    def fit(self, X: Any, y: Any) -> Self:
        scores = super().fit(X, y).x_scores_
        self.centres_ = np.array([scores[y == each].mean(axis=0) for each in self.classes_])
        return self

    def predict_all(self, X: Any) -> np.ndarray:
        squares = (self.transform(X)[:, None] - self.centres_) ** 2 / self.x_scores_.var(axis=0)
        unused = self.n_components - self.n_components_
        distances = np.pad(squares, [(0, 0), (0, 0), (1, unused)]).cumsum(axis=2)
        return self.classes_[distances.argmin(axis=1).T]


class Balanced(ClassifierMixin, BaseEstimator):
    """Picks the class whose probability most exceeds its share of the training rows."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, self.counts_ = np.unique(y, return_counts=True)
        self.estimator_ = clone(self.estimator).fit(X, y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(X)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[(self.predict_proba(X) / self.counts_).argmax(axis=1)]


def default_models(table: Table, fewest_rows: int) -> dict[str, Any]:
    """By their descriptions, with PLS first. `fewest_rows` is the smallest training set."""
    p, spectra = table.features.shape[1], set(table.roles.values()) == {"spectrum"}
    name = "PLS-DA with the nearest class mean" if table.classification else "PLS"
    most = min(MOST_COMPONENTS, fewest_rows - 1, p)
    pls = (NearestClass if table.classification else PLS)(most, scale=not spectra)
    steps: dict[str, list[Any]] = {f"{name} on standardised columns": [pls]}
    if spectra:
        steps = {f"{name} on the centred spectra": [pls], f"{name} after SNV": [SNV(), pls]}
    models = {name: _pipeline(table, *each) for name, each in steps.items()}
    return models | {FOREST: forest(table, TREES)}


def forest(table: Table, n_trees: int) -> Any:
    n, p = table.features.shape
    tried = int(p**0.5) if table.classification or table.kind == "spectra" else min(p // 2 + 1, 40)
    kind = ExtraTreesClassifier if table.classification else ExtraTreesRegressor
    trees = kind(n_trees, max_features=tried, random_state=0, n_jobs=-1 if n * p > 30_000 else 1)
    # A tree takes values within 1e-7 of each other for equal, so the columns are scaled.
    return _pipeline(table, StandardScaler(), Balanced(trees) if table.classification else trees)


def own_model(table: Table, model: Any) -> tuple[Any, str]:
    """The user's model and its description. A pipeline is trusted to fill gaps for itself."""
    steps = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    name = " followed by ".join(type(step).__name__ for step in steps)
    settings = model.get_params().items()
    is_weighted = any(on is not None for k, on in settings if k.endswith(("_weight", "priors")))
    is_own_cleaner = isinstance(model, Pipeline) or picks_columns(model)
    if table.classification and hasattr(model, "predict_proba") and not is_weighted:
        counts = np.unique(table.y, return_counts=True)[1]
        if counts.max() > 2 * counts.min():
            model, name = Balanced(model), f"{name}, with probabilities divided by class sizes"
    return model if is_own_cleaner else _pipeline(table, model), name


def picks_columns(model: Any) -> bool:
    """Whether the model chooses its own columns from a table, perhaps text ones."""
    return any(isinstance(part, ColumnTransformer) for part in model.get_params().values())


def _pipeline(table: Table, *steps: Any) -> Any:
    steps = (SimpleImputer(keep_empty_features=True), *steps) if table.has_gaps else steps
    return make_pipeline(*steps) if len(steps) > 1 else steps[0]
