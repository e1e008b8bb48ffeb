"""Where the course's own notebooks are."""

from pathlib import Path


def notebooks_folder() -> Path:
    """The folder of notebooks: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    for folder in (package / "notebooks", package.parent / "notebooks"):
        if folder.is_dir():
            return folder
    raise FileNotFoundError(
        f"There are no notebooks in {package}. A handout holds its own unit only; "
        "install the whole course for the others."
    )
