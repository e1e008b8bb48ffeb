"""What the commands print."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.errors import UserError

if TYPE_CHECKING:
    from autograder.lms.collect import Collected
    from autograder.lms.export import Exported
    from autograder.results import Question, Result


def say(text: str = "", err: bool = False) -> None:
    """Names and answers come from students, and must not be able to steer the terminal."""
    click.echo(re.sub("[\0-\t\v-\x1f\x7f-\x9f\ud800-\udfff]", "?", text), err=err)


def show_list(heading: str, lines: Sequence[str]) -> None:
    if lines:
        say("\n  ".join([f"\n{heading} ({len(lines)}):", *lines]))


def show_files(files: Mapping[str, Path]) -> None:
    width = max(map(len, files))
    for label, path in files.items():
        say(f"{label:{width}}  {short(path)}")


def short(path: Path) -> str:
    return str(path).removeprefix(f"{Path.cwd()}{os.sep}")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def show_collected(collected: "Collected") -> None:
    say(
        f"Collected the work of {count(collected.students, 'student')} from {collected.origin}: "
        f"{count(collected.new_attempts, 'new attempt')}."
    )
    show_list("Could not place", collected.unplaced)
    show_list("To look at", collected.notes)


def show_export(exported: "Exported") -> None:
    say("\n".join(exported.summary))
    for heading, lines in exported.lists.items():
        show_list(heading, lines)
    say()
    show_files(exported.files)


def show_feedback(unit: str, result: "Result") -> None:
    if result.score is None:
        raise UserError(f"This could not be graded as {unit}. {' '.join(result.reasons)}")
    for question in result.questions:
        score = "-" if question.score is None else f"{question.score:g}"
        lines = ["For an instructor to mark."] if question.score is None else explain(question)
        heading = f"{f'{score}/{question.max_score:g}':7}{question.name}"
        say("\n       ".join([heading, *lines]))
    show_list("Repaired", result.repairs)
    show_list("To look at", result.reasons)
    automatic = sum(question.max_score for question in result.questions if not question.written)
    say(f"\n{unit}: {result.score:g} of {automatic:g} automatic points")


def explain(question: "Question") -> list[str]:
    """What the feedback page says of one question, as lines of plain text."""
    lines = []
    for finding in question.findings:
        if finding.answer:
            lines.append(f"Your answer: {finding.answer}")
        lines.append(finding.message)
        if finding.reread and finding.verdict != "right":
            lines.append(f"Reread: {finding.reread}")
    return [line for line in [*lines, question.error] if line]
