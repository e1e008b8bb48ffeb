"""The helper package of Held Out: fits, splits and cross-validation."""

from importlib import import_module
from typing import Any

# A name is imported when first used, so that `course --help` does not wait for scikit-learn.
_HOMES = {
    "PCR": "fits.latent",
    "PLS": "fits.latent",
    "PLSDA": "fits.latent",
    "Polynomial": "fits.polynomial",
    "ForwardSelection": "selection",
    "applicability_domain": "validation.domain",
    "audit": "auditing",
    "bias_variance": "validation.simulation",
    "complexity_curve": "validation.complexity",
    "composition_features": "formulas",
    "cross_validate": "validation.cross",
    "double_cv": "validation.double",
    "learning_curve": "validation.learning",
    "notebooks_folder": "shipped",
    "permutation_test": "validation.permutation",
}
_MODULES = ["checks", "datasets", "diffraction", "formulas", "metrics", "plots", "splits"]
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"course.{name}")
    if name in _HOMES:
        return getattr(import_module(f"course.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'course' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
