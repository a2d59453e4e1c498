from typing import Any

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import BaseUserCreationForm, SetPasswordForm
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from foundation import accounts
from foundation.errors import UserError
from foundation.models import Researcher


class FirstAccountForm(BaseUserCreationForm):
    class Meta:
        model = Researcher
        fields = ["username"]
        help_texts = {"username": "A name without spaces, or your email address."}


@login_not_required
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    """Opening the link spends nothing, so a chat program's preview cannot use it up."""
    link = accounts.find_link(token)
    if link is None:
        return render(request, "accounts/link_spent.html", status=410)
    posted = request.POST if request.method == "POST" else None
    form = SetPasswordForm(link.researcher, posted) if link.researcher else FirstAccountForm(posted)
    if not form.is_valid():
        return render(request, "accounts/welcome.html", {"form": form, "link": link})
    researcher = form.save(commit=False)
    try:
        accounts.redeem_link(link, researcher)
    except UserError:
        return render(request, "accounts/link_spent.html", status=410)
    login(request, researcher)
    return redirect("home")


def page_of(request: HttpRequest, rows: Any, size: int) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))
