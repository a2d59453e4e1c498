"""The console's forms: for a new audit, and for the budget and prices on its plan."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.files import File

from audits import runner
from audits.calls import rates
from audits.calls.rates import RunOptions
from audits.kinds import AuditKind, AuditOptions
from audits.models import Audit
from foundation import documents, names
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.options.forms import LinesField, OptionsForm
from foundation.web.uploaded_files import FilesField

MAX_DOCUMENT_LENGTH = 500_000


class AuditForm(OptionsForm[AuditOptions]):
    name = forms.CharField(max_length=names.MAX_LENGTH, help_text="Letters, digits and hyphens.")
    toml = forms.CharField(
        label="The whole audit file, as TOML",
        help_text="Any field that you fill in above overrides it.",
        required=False,
        max_length=MAX_DOCUMENT_LENGTH,
        widget=forms.Textarea({"class": "toml", "rows": 24, "spellcheck": "false"}),
    )
    other_files = FilesField(label="Other files that the audit file names", required=False)

    def __init__(self, kind: AuditKind, *posted: Any) -> None:
        initial = {"toml": kind.preset.read_text("utf-8")}
        super().__init__(kind.options_type, *posted, initial=initial)
        for field in self.fields.values():
            if isinstance(field, LinesField):
                field.help_text += " One per line."

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in ("toml", "other_files")]

    def entered(self) -> dict[str, Any]:
        """An unchecked box is like an empty field: it must not override the document."""
        return {name: value for name, value in super().entered().items() if value is not False}

    def layers(self) -> list[Mapping[str, Any]]:
        document = documents.parse(self.cleaned_data["toml"], "The audit file")
        return [document, self.options.to_settings()]

    def uploads(self) -> dict[str, File]:
        by_name: dict[str, File] = {}
        for value in self.cleaned_data.values():
            for file in value if isinstance(value, list) else [value]:
                if isinstance(file, File) and by_name.setdefault(str(file.name), file) is not file:
                    raise UserError(f"Two of the files are called {file.name}. Rename one.")
        return by_name


class PlanForm(OptionsForm[RunOptions]):
    """Its fields are applied together or not at all."""

    def __init__(self, audit: Audit, data: Any = None) -> None:
        self.audit, kind, meter = audit, audit.kind, rates.get_meter(audit)
        is_paid = kind.calls_server(audit)
        applies = {
            "budget": is_paid,
            **dict.fromkeys([*rates.PRICES, "batch"], is_paid and kind.is_metered),
            "concurrency": kind.is_metered and audit.document.model.server,
            "forget_batches": audit.state == Audit.State.FAILED and audit.batches.exists(),
        }
        omit = [name for name in applies if not applies[name]]
        stored = {name: getattr(meter, name) for name in rates.METER_OPTIONS}
        super().__init__(RunOptions, data, omit=omit, initial={"budget": audit.budget, **stored})

    @property
    def stored_values(self) -> str:
        """The page sends this back, so that an old tab cannot silently undo a newer budget."""
        return " ".join(map(str, self.initial.values()))

    def apply(self, *, start: bool, by: str) -> None:
        audit = self.audit
        with writing():
            runner.require_permission(audit, by)
            audit.refresh_from_db()
            current = PlanForm(audit)
            changes = self._find_changes(current.initial)
            if audit.state == Audit.State.RUNNING:
                if changes:
                    raise UserError("It is running, so nothing was changed. Stop it first.")
                return
            if changes and self.data.get("shown") not in (None, current.stored_values):
                limit = "none" if audit.budget is None else rates.format_money(audit.budget)
                raise UserError(
                    f"The budget ({limit}) or the prices were saved after this page was opened. "
                    "Nothing was changed. Press the button again to apply what is typed here."
                )
            if "budget" in changes:
                runner.set_budget(audit, changes["budget"], by=by)
            rates.update_meter(audit, changes, by=by)
            if not start or audit.state == Audit.State.DONE:
                return
            lacks_prices = "price_call" in self.fields and not rates.get_meter(audit).has_prices
            if lacks_prices and audit.budget is not None:
                raise UserError("A budget needs prices. Enter them, or clear the budget.")
            runner.start(audit, by=by)

    def _find_changes(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """An empty field removes a budget or a price. One that was not sent changes nothing."""
        sent = {name: value for name, value in self.cleaned_data.items() if name in self.data}
        if "concurrency" in sent:
            sent["concurrency"] = sent["concurrency"] or stored["concurrency"]
            if "batch" in self.fields:  # An unchecked box is not sent.
                sent["batch"] = self.cleaned_data["batch"]
        return {name: value for name, value in sent.items() if value != stored.get(name, False)}
