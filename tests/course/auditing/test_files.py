"""A file as people save it gives the clean file's table, or a message that names the cause."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.auditing import files
from course.auditing.cells import with_numbers
from course.auditing.table import Table

NAMES = ["sample", "a", "b", "gap"]
ROWS = [[f"S{i}", 1.5 + i * 7 % 11, -0.25 * (i % 5), 0.125 + i * 3 % 13] for i in range(15)]
CLEAN = "\n".join(",".join(map(str, row)) for row in [NAMES, *ROWS]) + "\n"
SIDEWAYS = "\n".join(",".join(map(str, line)) for line in zip(NAMES, *ROWS, strict=True))
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def read(path, target="gap", sheet=None):
    return Table.of_sheet(files.read_sheet(path, target, sheet), target, None, (), None)


def saved(tmp_path, text):
    path = tmp_path / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "table.xlsx")
    return tmp_path / "table.xlsx"


def assert_clean(table):
    assert np.column_stack([table.features, table.y]).tolist() == [row[1:] for row in ROWS]


SPELLINGS = {
    "clean": CLEAN,
    "decimal commas": GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "quoted decimal commas": '"' + GERMAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "mark and line ends": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Band gaps, 2nd run;;;\nTarget:;gap\n\n" + GERMAN,
    "separator line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "letter case and spaces": CLEAN.replace("gap", "GAP ").replace(",", ", "),
    "minus sign": CLEAN.replace("-", "−"),
    "unnamed index": CLEAN.replace("sample", "").replace("S", "1"),
    "a row of units": CLEAN.replace("gap\n", "gap\n,K,K,eV\n"),
    "statistics": CLEAN + "Average,6.5,-0.5,6.1\nStd. Dev.,3.1,0.3,3.8\nMax:,11.5,0,12.1\n",
    "text in a row with no target": CLEAN + "S15,n.d.,1,\n",
    "summary and footnote": CLEAN + "Mean,6.5,-0.5,6.1\nMeasured in May\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_csv_file_as_people_save_it(tmp_path, spelling):
    assert_clean(read(saved(tmp_path, SPELLINGS[spelling])))


def test_rows_that_are_left_out_are_named_by_their_place_in_the_file(tmp_path):
    notes = read(saved(tmp_path, "Title\n\n" + SPELLINGS["summary and footnote"])).notes
    assert notes[1:] == [
        "Left out as a summary ('Mean'): row 19.",
        "Left out for having no 'gap': row 20.",
    ]


def test_wavelengths_with_decimal_commas_are_a_header(tmp_path):
    spectra = np.random.default_rng(0).normal(size=(15, 1)) + np.linspace(0, 1, 30)
    table = pd.DataFrame(spectra, columns=[f"{850 + i},5" for i in range(30)])
    table.insert(0, "gap", [row[-1] for row in ROWS])
    found = read(saved(tmp_path, table.to_csv(sep=";", decimal=",", index=False)))
    assert found.kind == "spectra"
    assert np.array_equal(found.features, spectra)


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "is empty"),
        ("a,gap\n", "no rows under it"),
        (CLEAN.replace(",", " "), "has one column"),
        (CLEAN.replace("gap", "gaps"), "Did you mean 'gaps'"),
        (CLEAN.replace("b,gap", "Gap,GAP"), "could be the column 'Gap', 'GAP'"),
        (CLEAN.replace("a,b", "a,a"), "several columns 'a'"),
        (CLEAN.replace("8.5", "8,5"), "Row 3 has 5 cells, but the header has 4"),
        (CLEAN + CLEAN, "Row 17 repeats the header"),
        (CLEAN.replace(",3.125", ",<0.1"), "'<0.1' in rows 3, 16"),
        (SIDEWAYS, "a sample in each column"),
        (SIDEWAYS.replace("\ngap", "\nx,1,2" * 120 + "\ngap"), "a sample in each column"),
        (CLEAN.replace(",3.125", ",1e300"), r"1e\+300 in rows 3, 16"),
        ("a;gap\n" + "".join(f"{i};1,2{i}0\n" for i in range(9)), "row 2, '1,200' could hold"),
        (CLEAN.replace("S1", "µ").encode("cp1252"), "not UTF-8"),
        ("a,gap\n" + "1,2\n" * 20_001, "up to 20,000 rows"),
        ("gap" + ",x" * 5_000, "up to 5,000 columns"),
    ],
    ids=lambda value: repr(value[:25]),
)
def test_what_is_ambiguous_or_too_large_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(saved(tmp_path, text))


def test_two_spectra_side_by_side_are_not_taken_for_a_sideways_table(tmp_path):
    axis = [*range(850, 865), *range(400, 415)]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(15, 31)), columns=["gap", *axis])
    assert read(saved(tmp_path, table.to_csv(index=False))).features.shape == (15, 30)


def test_a_huge_file_is_refused_unread(tmp_path):
    path = saved(tmp_path, b"\xff")
    with path.open("ab") as file:
        file.truncate(51_000_000)
    with pytest.raises(ValueError, match="up to 50 MB"):
        read(path)


def test_a_workbook_with_a_title_empty_rows_and_other_sheets(tmp_path):
    data = [["Band gaps"], [], *([None, *row] for row in [NAMES, *ROWS[:5], [], *ROWS[5:]])]
    table = read(workbook(tmp_path, Notes=[["Read", "me"]], Data=data), "Gap")
    assert_clean(table)
    assert table.source == "table.xlsx, sheet 'Data'"


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.load_workbook(path := workbook(tmp_path, Data=[NAMES, *ROWS]))
    book["Data"].merge_cells("B3:B5")
    book["Data"].merge_cells("D15:D16")
    book.save(path)
    table = read(path)
    assert table.features["a"].tolist()[:5] == [ROWS[at][1] for at in (0, 1, 1, 1, 4)]
    assert table.y[-2:].tolist() == [ROWS[-2][3]] * 2


def test_two_sheets_with_the_target_need_a_choice(tmp_path):
    path = workbook(tmp_path, May=[NAMES, *ROWS[::-1]], June=[NAMES, *ROWS])
    with pytest.raises(ValueError, match="'May', 'June' all hold 'gap'"):
        read(path)
    assert_clean(read(path, sheet="june"))
    path.write_text(CLEAN)
    with pytest.raises(ValueError, match="not an xlsx file"):
        read(path)


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1), st.sampled_from(["", ",", " "]))
def test_numbers_come_back_whichever_way_they_are_written(hundredths, thousands):
    values = [number / 100 for number in hundredths]
    english = [f"{value:,.2f}".replace(",", thousands) for value in values]
    german = [text.translate(str.maketrans(",.", ".,")) for text in english]
    table = with_numbers(pd.DataFrame({"english": english, "german": german}))
    assert table["english"].tolist() == table["german"].tolist() == values


def test_three_digits_after_a_comma_follow_the_other_columns():
    assert with_numbers(pd.DataFrame({"a": ["1,234"], "b": ["0,5"]}))["a"][0] == 1.234
    assert with_numbers(pd.DataFrame({"a": ["1,234"], "b": ["0.5"]}))["a"][0] == 1234
    with pytest.raises(ValueError, match="'1.234' could hold"):
        with_numbers(pd.DataFrame({"a": ["1.234"], "b": ["0,5"]}))
