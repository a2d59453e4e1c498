"""The summary of what an import did, or would do."""

from collections import Counter
from dataclasses import dataclass

from annotation.importing.merge import Plan
from annotation.importing.parser import ParsedFile
from annotation.progress import LABEL_WORDS
from foundation.wording import count


@dataclass
class Outcome:
    tables: list[ParsedFile]
    plan: Plan
    assumed: dict[str, str]
    stored: bool
    erased: int
    respelt: int
    statuses: Counter[str]

    def lines(self) -> list[str]:
        """The first is a summary."""
        verb = "Imported" if self.stored else "Checked, and nothing stored. It would import"
        changes = self.plan.changes
        new = sum(change.stored is None for change in changes)
        replaced = sum(len(change.revisions[1:]) for change in changes)
        others = {
            "Changed, by a later answer or a new decision": len(changes) - new,
            "Rejected, so kept as excluded": sum(change.rejected for change in changes),
            "Already imported, or repeated": self.plan.known,
            "Replaced by the coder's other answer, and kept as revisions": replaced,
            "Ids merged with one that differs only in letter case": self.respelt,
            "Left out, since the coder's answer in the study replaces them": self.plan.superseded,
            "Left out, since their faces are not in the study": sum(t.unknown for t in self.tables),
            "Left out as skipped, or rejected and blank": sum(t.unanswered for t in self.tables),
            "Left out, since their coders' data was erased": self.erased,
        }
        reasons = sum((table.left_out for table in self.tables), Counter[str]())
        others |= {f"Left out ({reason})": number for reason, number in reasons.items()}
        lines = [f"{verb} {count(new, 'new label')}."]
        lines += [f"{words}: {number:,}." for words, number in others.items() if number]
        if self.statuses:
            found = ((words.lower(), self.statuses[key]) for key, words in LABEL_WORDS.items())
            lines.append("Their statuses: " + "; ".join(f"{w} {n:,}" for w, n in found if n) + ".")
        if self.assumed:
            lines.append(f"Assumed for every row: {_pairs(self.assumed)}.")
        for table in self.tables:
            sheet = f", sheet {table.sheet}," if table.sheet else ""
            layout = f"in the {table.layout} layout" if table.layout else "as a table of labels"
            lines.append(f"Read {table.name}{sheet} {layout}.")
            lines.append(f"Columns of {table.name}: {_pairs(table.columns)}.")
            lines += table.notes
        return lines


def _pairs(named: dict[str, str]) -> str:
    return "; ".join(f"{key}={value}" for key, value in named.items())
