"""A kind of audit that counts, for tests of what all kinds share."""

from audits.kinds import AuditDocument, AuditKind, AuditOptions, Plan
from audits.models import load_kinds
from foundation.tables.spec import Column, Table, TableSpec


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


class CountingOptions(AuditOptions):
    up_to: int | None = None
    table: str | None = None

    def to_settings(self):
        return self.model_dump()


class Counting(AuditKind):
    name = title = purpose = "counting"
    document_type, options_type = CountingDocument, CountingOptions
    analysis = "regress"
    has_budget = True

    def __init__(self, folder, monkeypatch):
        self.preset = folder / "counting.toml"
        self.preset.write_text("# How far to count.\nup_to = 5\n")
        columns = {"n": Column("The number.", "integer")}
        self.tables = [TableSpec("numbers", "Each.", lambda _: Table(columns, zip(self.stored)))]
        self.stored, self.calls, self.before = [], 0, {}
        monkeypatch.setitem(load_kinds(), self.name, self)
        monkeypatch.setattr("audits.runner.POLL_SECONDS", 0)

    def plan(self, audit):
        return Plan([f"{audit.document.up_to - len(self.stored)} to go."], self.calls)

    def run(self, audit, turn):
        """`before` holds what happens, once, before a number."""
        for number in range(len(self.stored), audit.document.up_to):
            self.before.pop(number, lambda: None)()
            turn.checkpoint()
            self.stored.append(number)
            turn.progress("Counting", len(self.stored), audit.document.up_to)
