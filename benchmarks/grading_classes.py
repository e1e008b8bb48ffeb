"""Course folders full of different simulated submissions, for timing the graders."""

import json
import random
import re
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from autograder.store.shipped import MASTERS

UNIT = "work"
OWN_UNIT = "03_cross_validation"
NOTEBOOK = "directed_work.ipynb"
LIGHT = "import numpy as np\nimport pandas as pd\nimport matplotlib.pyplot as plt\n"
HEAVY = (
    "from sklearn.linear_model import Ridge\nfrom sklearn.model_selection import cross_val_score\n"
)
DATA = "x = np.linspace(0, 1, 200)\ny = np.sin(7 * x)\ntable = pd.DataFrame({'x': x, 'y': y})"
QUESTIONS = [
    "y.mean()",
    "y.std(ddof=1)",
    "np.abs(y - x).mean()",
    "np.sqrt(np.mean((y - x) ** 2))",
    "table.y.median()",
    "table.corr().loc['x', 'y']",
    "np.polyfit(x, y, 3)[0]",
    "table.groupby(table.x > 0.5).y.mean().iloc[1]",
    "np.linalg.norm(y)",
    "table.y.rolling(5).mean().max()",
]
HEAVY_QUESTION = "cross_val_score(Ridge(), np.vander(x, 6), y, cv=5).mean()"
FIGURE = "plt.plot(x, y)\nplt.title({title!r})\nplt.show()\n"
MARKER = re.compile(r"^.*### (BEGIN|END) SOLUTION\n?", re.MULTILINE)


def write_master(root: Path, kind: str) -> None:
    """A stock nbgrader course: its settings name nothing of this project."""
    source = root / "source" / UNIT
    source.mkdir(parents=True)
    (root / "nbgrader_config.py").write_text("c.ClearSolutions.code_stub = {'python': ''}\n")
    if kind == "unit":
        (source / NOTEBOOK).write_bytes((MASTERS / OWN_UNIT / NOTEBOOK).read_bytes())
        return
    heavy = kind == "heavy"
    cells = [_cell("setup", LIGHT + HEAVY * heavy + DATA)]
    for number, formula in enumerate([*QUESTIONS[:9], HEAVY_QUESTION] if heavy else QUESTIONS):
        name, figure = f"answer_{number}", FIGURE.format(title="master") * (heavy and number == 0)
        solution = f"### BEGIN SOLUTION\n{figure}{name} = {formula}\n### END SOLUTION"
        # The key is a number, as an instructor would write it, so a test repeats no work.
        hidden = f"assert np.isclose({name}, {_value(formula)!r})"
        test = (
            f"assert np.ndim({name}) == 0\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
        )
        cells += [
            new_markdown_cell(f"## Question {number + 1}\n\nSet `{name}`."),
            _cell(name, solution, solution=True),
            _cell(f"test_{number}", test, points=1),
        ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), source / NOTEBOOK)


def write_submissions(root: Path, size: int) -> None:
    """Each student has their own text in every cell, and about a fifth of the answers wrong."""
    master = nbformat.read(root / "source" / UNIT / NOTEBOOK, as_version=4)
    solutions = {
        cell.metadata.nbgrader.grade_id: MARKER.sub("", cell.source).strip()
        for cell in master.cells
        if cell.metadata.get("nbgrader", {}).get("solution")
    }
    blank = (root / "release" / UNIT / NOTEBOOK).read_bytes()
    for number in range(size):
        student, chance, notebook = f"student{number:04}", random.Random(number), json.loads(blank)
        for cell in notebook["cells"]:
            name = cell["metadata"].get("nbgrader", {}).get("grade_id")
            if name not in solutions:
                continue
            text = solutions[name].replace("'master'", repr(student))
            if name == "identifier":
                text = f"identifier = {student!r}"
            elif cell["cell_type"] == "code" and chance.random() < 0.2:
                text += f"\n{name} = {chance.uniform(2, 9):.3f}"
            cell["source"] = f"{text}\n# {student}"
        folder = root / "submitted" / student / UNIT
        folder.mkdir(parents=True)
        (folder / NOTEBOOK).write_text(json.dumps(notebook, indent=1))


def _value(formula: str) -> float:
    names: dict[str, object] = {}
    exec(LIGHT + HEAVY * (formula == HEAVY_QUESTION) + DATA, names)
    return float(eval(formula, names))


def _cell(name: str, code: str, solution: bool = False, points: int = 0) -> nbformat.NotebookNode:
    flags = {"grade_id": name, "grade": bool(points), "solution": solution, "locked": not solution}
    flags |= {"schema_version": 3, "task": False} | ({"points": points} if points else {})
    return new_code_cell(code, metadata={"nbgrader": flags})
