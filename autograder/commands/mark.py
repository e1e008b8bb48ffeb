"""Open nbgrader's formgrader at a unit's submissions."""

import os
from collections.abc import Sequence
from urllib.parse import quote

from autograder.marks.load import load_results
from autograder.store.errors import UserError
from autograder.store.folder import CourseFolder


def formgrader_page(folder: CourseFolder, unit: str) -> str:
    results = [result for result in load_results(folder, unit) if result.score is not None]
    if not results:
        raise UserError(f"{unit} has no graded work to mark. Run `autograder grade {unit}` first.")
    notebooks = {question.notebook for result in results for question in result.questions}
    return quote(
        "/".join(["/formgrader/gradebook", unit, *(notebooks if len(notebooks) == 1 else ())])
    )


def serve(folder: CourseFolder, page: str, options: Sequence[str]) -> None:
    """Run a Jupyter server in the course folder until it is stopped."""
    from jupyter_server.serverapp import ServerApp

    os.chdir(folder.root)
    settings = [
        f"--ServerApp.default_url={page}",
        f"--CourseDirectory.db_url={folder.db_url}",
        "--ServerApp.open_browser=True",
        "--ServerApp.log_level=WARN",
        # Otherwise the formgrader confines the login to the first page, and loads no submission.
        "--IdentityProvider.cookie_options=path=/",
    ]
    ServerApp.launch_instance([*settings, *options])
