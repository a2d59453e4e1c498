"""The page where a researcher creates and revokes their own API tokens."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from facetally import tokens
from foundation.accounts import access
from foundation.errors import UserError


class TokenForm(forms.Form):
    name = forms.CharField(label="Name", help_text="What the token is for, such as laptop.")


def token_list(request: HttpRequest) -> HttpResponse:
    """Only the form's response shows a new token. A message would store it in a cookie."""
    researcher, token = access.researcher(request), ""
    form = TokenForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            token, form = tokens.issue(researcher, form.cleaned_data["name"]), TokenForm()
        except UserError as error:
            form.add_error("name", str(error))
    context = {"form": form, "token": token, "tokens": researcher.apitoken_set.order_by("pk")}
    return render(request, "api/tokens.html", context, status=400 if form.errors else 200)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    researcher = access.researcher(request)
    name = get_object_or_404(researcher.apitoken_set, pk=token_id).name
    tokens.revoke(researcher, name)
    messages.success(request, f"The token '{name}' no longer works.")
    return redirect("tokens")
