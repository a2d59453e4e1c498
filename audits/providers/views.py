from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from audits.providers import terms
from audits.views import find_audit
from foundation import access
from foundation.errors import UserError


def _price() -> forms.FloatField:
    return forms.FloatField(required=False, min_value=0, max_value=terms.HIGHEST_PRICE)


class TermsForm(forms.Form):
    price_in, price_out, price_call = _price(), _price(), _price()
    concurrency = forms.IntegerField(required=False, min_value=1, max_value=terms.MOST_AT_ONCE)
    batch = forms.BooleanField(required=False)
    forget_batches = forms.BooleanField(required=False)


@require_POST
def change_terms(request: HttpRequest, name: str) -> HttpResponse:
    audit = find_audit(request, name)
    access.require_editor(request, audit.project)
    try:
        if not (form := TermsForm(request.POST)).is_valid():
            raise UserError(
                "A price must be a number, 0 or more, and calls at a time must be from 1 to "
                f"{terms.MOST_AT_ONCE}."
            )
        terms.change(audit, form.cleaned_data, by=request.user.get_username())
        messages.success(request, "The prices and pace are saved.")
    except UserError as error:
        messages.error(request, str(error))
    return redirect(audit)
