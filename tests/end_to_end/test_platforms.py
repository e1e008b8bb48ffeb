"""From each platform's zip to its filled-in sheet and its feedback."""

import pytest

from tests.end_to_end.classroom import RIGHT, UNIT, WORK, WRONG, Classroom, table

LATE = """
time_zone = "Europe/Paris"
platform_time_zone = "Europe/Paris"
percent_per_day = 10
[01]
deadline = "2027-01-15 23:59"
"""
DAMAGED = RIGHT[:300]


@pytest.fixture
def room(tmp_path):
    room = Classroom(tmp_path / "course")
    (room.root / "late.toml").write_text(LATE)
    room.run("release")
    return room


def listed(output, heading):
    """The lines under a heading of the export's summary."""
    return output.partition(heading)[2].partition("\n\n")[0]


def test_canvas(room):
    sheet = (
        "Student,ID,SIS Login ID,Section,Quiz (7),Unit 1: Sums (8)\n"
        "    Points Possible,,,,5.00,10.00\n"
        '"Again, Simulated",1,a,A,4.00,{}\n'
        '"Late, Simulated",2,b,A,,{}\n'
        '"Damaged, Simulated",3,c,A,,\n'
        '"Absent, Simulated",4,d,A,,\n'
        '"Unmarked, Simulated",5,e,A,,\n'
        '"Student, Test",9,f,A,,\n'
    )
    room.collect({f"again_1_10_{WORK}": WRONG})
    room.run("grade")
    room.collect(
        {
            "again_1_20_sums-1.ipynb": RIGHT,
            f"late_LATE_2_21_{WORK}": RIGHT,
            f"damaged_3_22_{WORK}": DAMAGED,
            f"unmarked_5_23_{WORK}": RIGHT,
        }
    )
    empty = sheet.format("", "").encode()
    assert "autograder grade" in room.export("marks.csv", empty, status=1)
    room.run("grade", status=1)
    room.mark(again_1=1.5, late_2=2)

    output = room.export("marks.csv", empty)
    assert (room.grades / "marks.csv").read_text() == sheet.format("9.5", "10")
    assert "damaged_3" in listed(output, "could not be graded")
    assert "unmarked_5: why" in listed(output, "still to be marked")
    assert listed(output, "nothing handed in") == " (1):\n  Absent, Simulated (4)"
    assert "late_2: flagged late, with no time" in output
    assert set(room.feedback()) == {
        f"{prefix}_sums_feedback.html"
        for prefix in ("again_1_20", "late_LATE_2_21", "damaged_3_22")
    }

    # A time from the instructor and a changed mark, with no notebook run again.
    (room.root / "late.toml").write_text(LATE + 'submitted.late_2 = "2027-01-16 08:00"')
    room.mark(again_1=0, unmarked_5=3)
    output = room.export("marks.csv", empty)
    assert (room.grades / "marks.csv").read_text() == sheet.format("8", "9")
    assert "unmarked_5" in listed(output, "Look at these")  # 3 is more than the question's 2
    assert b"1 day late, 10% off" in room.feedback()["late_LATE_2_21_sums_feedback.html"]
    assert [p.read_text() for p in room.root.glob("replaced/*/*")] == [sheet.format("9.5", "10")]

    output = room.export("marks.csv", sheet.format("7", "").encode())
    assert "the sheet has 7, the gradebook 8" in output
    assert (room.grades / "marks.csv").read_text() == sheet.format("7", "9")
    room.export(f"{UNIT}.csv", empty)  # the name of the table by question
    assert (room.grades / f"{UNIT}-sheet.csv").read_text() == sheet.format("8", "9")


def test_moodle(room):
    sheet = (
        "\ufeffID;Vollständiger Name;Bewertung;Bestwertung;Zuletzt geändert (Abgabe)\r\n"
        "Teilnehmer/in11;Simulée;{};20,00;Freitag, 15. Januar 2027, 23:59\r\n"
        "Teilnehmer/in12;Simulée;{};20,00;Sonntag, 17. Januar 2027, 09:00\r\n"
        "Teilnehmer/in13;Damaged;;20,00;Freitag, 15. Januar 2027, 10:00\r\n"
        "Teilnehmer/in14;Absent;;20,00;-\r\n"
    )
    again, late, damaged = (
        f"{who}_assignsubmission_file/" for who in ("Simulée_11", "Simulée_12", "Damaged_13")
    )
    room.collect({again + WORK: WRONG})
    room.collect({again + WORK: RIGHT, late + WORK: RIGHT, damaged + WORK: DAMAGED})
    room.run("grade", status=1)
    room.mark(Simulée_11=1.25, Simulée_12=2)
    assert "no readable time" in room.run("export")

    output = room.export("Bewertungen.csv", sheet.format("", "").encode())
    assert (room.grades / "Bewertungen.csv").read_bytes() == sheet.format("18,5", "16").encode()
    assert "scaled from 10 points to 20,00" in output and "Absent (14)" in output
    assert set(room.feedback()) == {f"{who}sums_feedback.html" for who in (again, late, damaged)}

    # The worksheet's times are remembered, so no later command drops a penalty.
    room.run("collect", room.root.parent / "download.zip")
    for command, status in (("grade", 1), ("export", 0)):
        room.run(command, status=status)
        scores = {row["student_id"]: row["score"] for row in table(room.grades / f"{UNIT}.csv")}
        assert scores == {"Damaged_13": "", "Simulée_11": "9.25", "Simulée_12": "8"}
        assert "2 days late" in (room.root / "feedback/Simulée_12" / UNIT / "sums.html").read_text()

    # These ids mean nothing in the next unit, so nobody is absent under them.
    (room.root / "source/02_more").mkdir()
    (room.root / "source/02_more" / WORK).write_bytes(room.master.read_bytes())
    (room.root / "submitted/other/02_more").mkdir(parents=True)
    (room.root / "submitted/other/02_more" / WORK).write_bytes(RIGHT)
    assert "Simulée" not in room.run("grade", unit="2")
    assert [row["student_id"] for row in table(room.grades / "02_more.csv")] == ["other"]


def test_blackboard(room):
    sheet = (
        '"Last Name"\t"Username"\t"Q [Total Pts: 5 Score] |1"\t"Week_1 [Total Pts: 10 Score] |2"\n'
        '"Simulated"\t"s_again"\t"3"\t"{}"\n'
        '"Simulated"\t"s_late"\t""\t"{}"\n'
        '"Simulated"\t"s_damaged"\t""\t"Needs Grading"\n'
        '"Simulated"\t"s_absent"\t""\t""\n'
    )
    room.collect(
        {
            "Week_1_s_again_attempt_2027-01-14-09-00-00.txt": b"Name: Simulated (s_again)\n",
            f"Week_1_s_again_attempt_2027-01-14-09-00-00_{WORK}": WRONG,
            f"Week_1_s_again_attempt_2027-01-15-23-58-59_{WORK}": RIGHT,
            f"Week_1_s_late_attempt_2027-01-16-00-00-01_{WORK}": WRONG,
            f"Week_1_s_damaged_attempt_2027-01-14-09-00-00_{WORK}": DAMAGED,
        }
    )
    room.run("grade", status=1)
    room.mark(s_again=2, s_late=2)
    output = room.export("gc.xls", sheet.format("Needs Grading", "").encode("utf-16"))
    assert (room.grades / "gc.xls").read_text("utf-16") == sheet.format("10", "3.6")
    assert "s_late: 1 day late" in output and "s_absent" in listed(output, "nothing handed in")
    assert {name.partition("/")[0] for name in room.feedback()} == {
        "s_again",
        "s_late",
        "s_damaged",
    }


def test_a_second_export_finds_the_column_of_the_first(room):
    sheet = "Student,ID,Practical A (7),Practical B (8),{}\nSimulated,1,3,{}\n"
    room.collect({f"simulated_1_10_{WORK}": RIGHT})
    room.run("grade")
    room.mark(simulated_1=1)
    room.export("marks.csv", sheet.format("Section", ",A").encode())
    assert (room.grades / "marks.csv").read_text() == sheet.format("Section", "9,A")
    room.mark(simulated_1=2)
    room.export("marks.csv", sheet.format("Practical C (9)", "9,").encode(), "--replace")
    assert (room.grades / "marks.csv").read_text() == sheet.format("Practical C (9)", "10,")


def test_usernames_that_begin_alike_and_have_no_receipts(room):
    head = "Homework 7_student_{}_attempt_2027-01-14-09-00-00_" + WORK
    room.collect({head.format(1): RIGHT, head.format(2): WRONG})
    room.run("grade")
    room.mark(student_1=2, student_2=0)
    sheet = "Username,Homework 1 |98,Homework 7 |99\nstudent_1,,{}\nstudent_2,,{}\n"
    room.export("marks.csv", sheet.format("", "").encode())
    assert (room.grades / "marks.csv").read_text() == sheet.format("10", "2")


def test_a_folder_beside_the_exchange(room):
    exchange = room.root / "submitted/exchange" / UNIT
    exchange.mkdir(parents=True)
    (exchange / WORK).write_bytes(RIGHT)
    (exchange / "timestamp.txt").write_text("2027-01-15 23:30:00.000000 UTC")
    room.collect({"class/folder.ipynb": RIGHT, "class/dropped.ipynb": RIGHT})
    room.run("grade")
    room.mark(exchange=2, folder=2, dropped=2)
    sheet = "Student,ID,SIS Login ID,Sums (8)\nA,1,exchange,{}\nB,2,folder,{}\n"
    output = room.export("marks.csv", sheet.format("", "").encode())
    assert (room.grades / "marks.csv").read_text() == sheet.format("9", "10")
    assert "dropped" in listed(output, "Not in the sheet")
