"""Every lesson has the shape that the course promises."""

import re

from tests.notebooks.units import LESSONS, MASTERS, NOTEBOOKS, START, cells, each, prose


def is_collapsed(cell):
    return cell.metadata.get("jupyter", {}).get("source_hidden", False)


def test_every_unit_has_a_lesson_and_a_master():
    folders = sorted(path.name for path in NOTEBOOKS.glob("[0-9]*/") if path.is_dir())
    assert folders
    assert [path.parent.name for path in LESSONS] == folders
    assert [path.parent.name for path in MASTERS] == folders


@each(LESSONS)
def test_it_is_the_length_of_one_sitting(path):
    words = [word for word in prose(path).split() if re.search(r"\w", word)]
    assert 900 <= len(words) <= 1500
    assert 12 <= sum(not is_collapsed(cell) for cell in cells(path, "code")) <= 20


@each(LESSONS)
def test_it_has_figures_real_data_and_one_slider_at_most(path):
    code = cells(path, "code")
    source = "\n".join(cell.source for cell in code)
    assert sum("image/png" in out.get("data", {}) for cell in code for out in cell.outputs) >= 2
    assert "datasets" in source
    assert len(re.findall(r"\binteract(ive)?\(|@(\w+\.)?interact\n", source)) <= 1


@each([START, *LESSONS])
def test_practice_keeps_its_key_out_of_view_and_waits_for_an_answer(path):
    code = cells(path, "code")
    names = []
    for cell in code:
        defined = re.findall(r"^(\w+) = checks\.Practice\(", cell.source, flags=re.MULTILINE)
        assert is_collapsed(cell) or not defined
        names += defined
    assert 2 <= len(names) <= 4
    for name in names:
        assert f'{name}.check("")' in [cell.source for cell in code if not is_collapsed(cell)]
