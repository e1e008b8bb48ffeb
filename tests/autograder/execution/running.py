"""Short ways to run a few cells, for the tests of this folder."""

from autograder.execution import Cell, Executor, Job


def check(source):
    return Cell(source, is_test=True)


def answer(source):
    return Cell(source, is_answer=True)


def job(*cells, key=None, files=None):
    return Job(key, [answer(c) if isinstance(c, str) else c for c in cells], files or {})


def run(executor, *cells, files=None):
    (result,) = executor.run([job(*cells, files=files)])
    return result


def run_alone(*cells, files=None, **options):
    with Executor(**options) as executor:
        return run(executor, *cells, files=files)


def errors(result):
    """The name of each cell's error, or "" for a cell that has none."""
    return [
        next((o["ename"] for o in cell.outputs if o["output_type"] == "error"), "")
        for cell in result.cells
    ]


def printed(cell, name="stdout"):
    return "".join(output["text"] for output in cell.outputs if output.get("name") == name)


def value(cell):
    (shown,) = [o for o in cell.outputs if o["output_type"] == "execute_result"]
    return shown["data"]["text/plain"]
