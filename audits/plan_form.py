"""The form on an audit's plan: its budget, prices and pace, which apply together or not at all."""

from collections.abc import Mapping
from typing import Any

from django import forms

from audits import runner
from audits.models import Audit
from audits.providers import rates
from foundation.db.transactions import writing
from foundation.errors import UserError


def _amount(label: str, most: float, hint: str = "") -> forms.FloatField:
    errors = dict.fromkeys(["invalid", "min_value"], "It must be a number, 0 or more.")
    return forms.FloatField(
        label=label,
        help_text=hint,
        required=False,
        min_value=0,
        max_value=most,
        error_messages=errors,
    )


class PlanForm(forms.Form):
    budget = _amount(
        "Budget", 10**9, "It stops once this much is spent in all. If empty, there is no limit."
    )
    price_in = _amount("Price of a million tokens of prompts", rates.HIGHEST_PRICE)
    price_out = _amount("Price of a million tokens of replies", rates.HIGHEST_PRICE)
    price_call = _amount("Price of one call, such as for an image", rates.HIGHEST_PRICE)
    concurrency = forms.IntegerField(
        label="Calls at a time", required=False, min_value=1, max_value=rates.MAX_AT_ONCE
    )
    batch = forms.BooleanField(
        label="Use the Batch API: half the price, and up to a day for each step", required=False
    )
    forget_batches = forms.BooleanField(
        label="Give up the batches that the server has lost. Their calls are made, and paid for, "
        "again.",
        required=False,
    )

    def __init__(self, audit: Audit, data: Any = None) -> None:
        self.audit, kind, meter = audit, audit.kind, rates.meter_of(audit)
        stored = {name: getattr(meter, name) for name in rates.TERMS}
        super().__init__(data, initial={"budget": audit.budget, **stored})
        paid = kind.calls_server(audit)
        shown = {
            "budget": paid,
            **dict.fromkeys([*rates.PRICES, "batch"], paid and kind.metered),
            "concurrency": kind.metered and audit.document.model.server,
            "forget_batches": audit.state == Audit.State.FAILED and audit.batches.exists(),
        }
        self.fields = {name: field for name, field in self.fields.items() if shown[name]}

    @property
    def stored_terms(self) -> str:
        """The page sends this back, so that an old tab cannot undo a newer one's budget unseen."""
        return " ".join(map(str, self.initial.values()))

    def apply(self, *, start: bool, by: str) -> None:
        audit = self.audit
        with writing():
            runner.require_permission(audit, by)
            audit.refresh_from_db()
            stored = PlanForm(audit)
            changes = self._changes(stored.initial)
            if audit.state == Audit.State.RUNNING:
                if changes:
                    raise UserError("It is running, so nothing was changed. Stop it first.")
                return
            if changes and self.data.get("shown") not in (None, stored.stored_terms):
                limit = "none" if audit.budget is None else rates.money(audit.budget)
                raise UserError(
                    f"The budget ({limit}) or the prices were saved after this page was opened. "
                    "Nothing was changed. Press the button again to apply what is typed here."
                )
            if "budget" in changes:
                runner.keep_budget(audit, changes["budget"], by=by)
            rates.change(audit, changes, by=by)
            if not start or audit.state == Audit.State.DONE:
                return
            unpriced = "price_call" in self.fields and not rates.meter_of(audit).priced
            if unpriced and audit.budget is not None:
                raise UserError("A budget needs prices. Give them, or empty the budget.")
            runner.start(audit, by=by)

    def _changes(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """An empty field removes a budget or a price. One that was not sent changes nothing."""
        typed = {name: one for name, one in self.cleaned_data.items() if name in self.data}
        if "concurrency" in typed:
            typed["concurrency"] = typed["concurrency"] or stored["concurrency"]
            if "batch" in self.fields:  # A box that is not ticked is not sent.
                typed["batch"] = self.cleaned_data["batch"]
        return {name: one for name, one in typed.items() if one != stored.get(name, False)}
