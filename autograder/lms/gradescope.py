"""Gradescope: build a unit's autograder zip, and grade one submission inside its container."""

import json
import sys
from pathlib import Path
from typing import Any

from autograder.authoring.trial import grade_apart, one_unit_course
from autograder.bundle import read_folder, write_zip
from autograder.errors import UserError
from autograder.folder import CourseFolder
from autograder.lms.archive import list_files
from autograder.releasing.distribution import project
from autograder.results import Result
from autograder.shipped import TEMPLATES
from autograder.terminal import explain


def build(folder: CourseFolder, unit: str, sandbox: bool) -> Path:
    files = read_folder(TEMPLATES / "gradescope")
    files["settings.json"] = json.dumps({"unit": unit, "sandbox": sandbox}).encode()
    files |= {f"project/{name}": data for name, data in project(for_students=False).items()}
    files |= {f"unit/{name}": data for name, data in one_unit_course(folder, unit).items()}
    files |= {path.name: path.read_bytes() for path in folder.root.glob("requirements.txt")}
    path = folder.root / "gradescope" / f"{unit}.zip"
    write_zip(path, files)
    return path


def run(root: Path) -> None:
    """`root` is Gradescope's /autograder, with its folders source, submission and results."""
    settings = json.loads((root / "source" / "settings.json").read_bytes())
    try:
        work = {entry.name: entry.read() for entry in list_files(root / "submission")}
        course = read_folder(root / "source" / "unit")
        results = grade_apart(course, settings["unit"], {"student": work}, settings["sandbox"])
        report = _report(results["student"])
    except UserError as error:
        report = _not_graded(str(error))
    (root / "results").mkdir(exist_ok=True)
    (root / "results" / "results.json").write_text(json.dumps(report, indent=1))


def _not_graded(reason: str) -> dict[str, Any]:
    # Gradescope has no way to say "no score", so the student is told at once.
    output = f"NOT GRADED, so this 0 is not a mark. {reason}"
    return {"score": 0, "output": output, "visibility": "visible", "tests": []}


def _report(result: Result) -> dict[str, Any]:
    if result.score is None:
        return _not_graded(" ".join(result.reasons))
    # Marks seen before the deadline would let a student try answers until one passes.
    tests = [
        {
            "name": question.name,
            "score": question.score,
            "max_score": question.max_score,
            "output": "\n".join(explain(question)),
            "output_format": "text",
            "visibility": "after_published",
        }
        for question in result.questions
        if not question.written
    ]
    output = "Your notebook was read. You will see your marks when they are published."
    if result.status == "review":
        reasons = "\n".join(result.reasons)
        tests.append(
            {
                "name": "To look at",
                "score": 0,
                "max_score": 0,
                "output": reasons,
                "visibility": "hidden",
            }
        )
    return {"output": output, "tests": tests} | ({} if tests else {"score": 0})


if __name__ == "__main__":
    run(Path(sys.argv[1]))
