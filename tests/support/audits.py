"""A kind of audit that counts, for tests of what all kinds share."""

from audits import kinds
from audits.interface import AuditDocument, AuditKind, Export, Plan
from foundation.tables.writer import Table


class CountingDocument(AuditDocument):
    up_to: int
    table: str = ""
    folder: str = ""
    model: str = ""

    def input_files(self):
        return [self.table] if self.table else []

    def files_in_place(self):
        return [self.folder] if self.folder else []

    def model_names(self):
        return [self.model] if self.model else []


class Counting(AuditKind):
    name = title = purpose = "counting"
    document_type = CountingDocument
    analysis = "regress"
    spends = True

    def __init__(self, folder, monkeypatch):
        self.preset = folder / "counting.toml"
        self.preset.write_text("# How far to count.\nup_to = 5\n")
        self.tables = {"numbers": Export("Each.", lambda audit: Table(["n"], zip(self.stored)))}
        self.stored, self.calls, self.before = [], 0, {}
        monkeypatch.setitem(kinds.by_name(), self.name, self)
        monkeypatch.setattr("audits.runner.SECONDS_BETWEEN_LOOKS", 0)

    def add_arguments(self, parser):
        parser.add_argument("--up-to", type=int)
        parser.add_argument("--table")

    def settings(self, options):
        return {"up_to": options["up_to"], "table": options["table"]}

    def plan(self, audit):
        return Plan([f"{audit.document.up_to - len(self.stored)} to go."], self.calls)

    def run(self, audit, work):
        """`before` holds what happens, once, before a number."""
        for number in range(len(self.stored), audit.document.up_to):
            self.before.pop(number, lambda: None)()
            work.checkpoint()
            self.stored.append(number)
            work.step("Counting", len(self.stored), audit.document.up_to)
