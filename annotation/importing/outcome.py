"""The summary of what an import did, or would do."""

from collections import Counter
from dataclasses import dataclass, field

from annotation.importing.merge import Plan
from annotation.importing.options import Reading
from annotation.importing.parser import ParsedFile
from annotation.progress import LABEL_WORDS
from foundation.wording import count


@dataclass
class Outcome:
    tables: list[ParsedFile]
    reading: Reading
    stored: bool
    erased: int = 0
    respelt: int = 0
    new: int = 0
    changed: int = 0
    known: int = 0
    superseded: int = 0
    restatuses: int = 0
    rejected: int = 0
    statuses: Counter[str] = field(default_factory=Counter)

    def add(self, plan: Plan) -> None:
        self.known += plan.known
        self.superseded += plan.superseded
        for change in plan.changes:
            self.new += change.stored is None
            self.changed += change.stored is not None
            self.rejected += change.rejected
            self.restatuses += max(0, len(change.revisions) - 1)

    def lines(self) -> list[str]:
        """The first is a summary."""
        verb = "Imported" if self.stored else "Checked, and nothing stored. It would import"
        others = {
            "Changed, by a later answer or a new decision": self.changed,
            "Rejected, so kept as excluded": self.rejected,
            "Already imported, or repeated": self.known,
            "Restatuses by the coder's other answer, and kept as revisions": self.restatuses,
            "Ids merged with one that differs only in letter case": self.respelt,
            "Left out, since the coder's answer in the study replaces them": self.superseded,
            "Left out, since their faces are not in the study": sum(t.unknown for t in self.tables),
            "Left out as skipped, or rejected and blank": sum(t.unanswered for t in self.tables),
            "Left out, since their coders' data was erased": self.erased,
        }
        lines = [f"{verb} {count(self.new, 'new label')}."]
        lines += [f"{words}: {number:,}." for words, number in others.items() if number]
        statuses = ((words.lower(), self.statuses[status]) for status, words in LABEL_WORDS.items())
        if self.statuses:
            lines.append(
                "Their statuses: " + "; ".join(f"{w} {n:,}" for w, n in statuses if n) + "."
            )
        if assumed := self.reading.assumed:
            lines.append(f"Assumed for every row: {_pairs(assumed)}.")
        for table in self.tables:
            lines.append(f"Columns of {table.name}: {_pairs(table.columns)}.")
            if table.age_note:
                lines.append(table.age_note)
            if table.notes:
                rows = ", ".join(map(str, table.notes))
                lines.append(f"Rows of {table.name} read as notes: {rows}.")
        return lines


def _pairs(named: dict[str, str]) -> str:
    return "; ".join(f"{key}={value}" for key, value in named.items())
