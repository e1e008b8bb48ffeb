"""What `audit` returns: the evidence as attributes, and its findings as text and as a page."""

import textwrap
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from course.auditing import findings
from course.auditing.evidence import Evidence, gather
from course.auditing.files import check_page_path, quoted
from course.auditing.table import Table
from course.auditing.twins import n_sharing


class Audit(Evidence):
    """Besides what is here, it has every field of `Evidence`, such as `error` and `baseline`."""

    @classmethod
    def of(cls, table: Table, model: Any) -> "Audit":
        return cls(**gather(table, model))

    @cached_property
    def findings(self) -> dict[str, findings.Finding]:
        return findings.findings(self)

    @property
    def alarms(self) -> list[str]:
        """The names of the findings that need acting on."""
        return [name for name, found in self.findings.items() if found.level == "alarm"]

    @property
    def has_skill(self) -> bool:
        """Whether the model beats the baseline, and passes the permutation test."""
        return findings.has_skill(self)

    @property
    def leaks(self) -> bool:
        """Whether random folds give a clearly lower error than grouped folds."""
        return "leakage" in self.alarms

    @property
    def p_value(self) -> float:
        return self.permutation.p_value

    @property
    def n_duplicates(self) -> int:
        """How many rows are identical or very near to another, or share its formula."""
        return n_sharing(self.twins.families)

    @property
    def used(self) -> list[str]:
        return self.table.used

    @property
    def left_out(self) -> dict[str, str]:
        """Each column that was left out, with the reason."""
        return self.table.left_out

    @property
    def notes(self) -> list[str]:
        """Whatever else was done to the table."""
        return self.table.notes

    @property
    def headline(self) -> str:
        return findings.headline(self)

    @property
    def methods(self) -> str:
        """Sentences for a paper's methods section."""
        return findings.methods(self)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.findings.values()), list(self.findings))

    def plot(self) -> Any:
        """The page's figures, side by side. Returns their axes."""
        from course.auditing import page

        return page.plot_all(self)

    def save(self, path: str | Path) -> Path:
        """Write one page that works offline. Only an earlier audit page is ever replaced."""
        from course.auditing import page

        path = Path(path)
        check_page_path(path)
        path.write_text(page.whole_page(self, path.parent), encoding="utf-8")
        return path

    def _repr_html_(self) -> str:
        from course.auditing import page

        return page.for_notebook(self)

    def __repr__(self) -> str:
        lines = [f"Audit of {self.table.target!r}, {len(self.table.y)} rows: {self.headline}.", ""]
        for found in self.findings.values():
            label = found.level.upper() if found.level == "alarm" else found.level
            title = found.title if found.title.endswith("?") else f"{found.title}."
            lines.append(f"{label:6}{title} {found.text} (Unit {found.unit[:2]})")
        lines += ["", f"Used: {quoted(self.used, 3 if self.table.kind == 'spectra' else 40)}."]
        for why, names in self.left_out_by_reason().items():
            lines.append(f"Left out: {quoted(names, 40)} ({why}).")
        lines += [*self.notes, "", f"Methods: {self.methods}"]
        return "\n".join(
            textwrap.fill(line, 100, subsequent_indent=" " * 6, break_on_hyphens=False)
            for line in lines
        )

    def left_out_by_reason(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name, why in self.left_out.items():
            names.setdefault(why, []).append(name)
        return names
