"""Signing in, by password or by a one-time link."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.views import LoginView, PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy

from foundation.accounts import access, invitations, researchers, throttling
from foundation.errors import UserError
from foundation.models import Researcher


class NewAccountForm(UserCreationForm):
    class Meta:
        model = Researcher
        fields = ["username"]
        help_texts = {"username": "A name without spaces, or your email address."}


class SignInForm(AuthenticationForm):
    request: HttpRequest

    def clean(self) -> dict[str, Any]:
        if self.errors:  # No password will be checked.
            return self.cleaned_data
        try:
            tries = throttling.count_attempt(self.request, self.cleaned_data["username"])
        except UserError as error:
            raise ValidationError(str(error), code="throttled") from None
        cleaned = super().clean()
        throttling.clear_attempts(tries)
        return cleaned


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        return throttling.remember_browser(super().form_valid(form), form.get_user().get_username())

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, "throttled"):
            response.status_code = 429
        return response


class ChangePassword(SuccessMessageMixin, PasswordChangeView):
    template_name = "accounts/password.html"
    success_url = reverse_lazy("home")
    success_message = "Your password is changed."


@login_not_required
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    """Opening the link does not use it up, so a chat program's preview is harmless."""
    link = researchers.find_link(token)
    if link is None:
        return render(request, "accounts/link_spent.html", status=410)
    posted = request.POST if request.method == "POST" else None
    form = SetPasswordForm(link.researcher, posted) if link.researcher else NewAccountForm(posted)
    if not form.is_valid():
        return render(request, "accounts/welcome.html", {"form": form, "link": link})
    researcher = form.save(commit=False)
    try:
        researchers.redeem_link(link, researcher)
    except UserError:
        return render(request, "accounts/link_spent.html", status=410)
    return _sign_in(request, researcher)


@login_not_required
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    """Someone who is signed in joins with that account; anyone else creates one."""
    invited = invitations.find(token)
    if invited is None:
        return render(request, "accounts/link_spent.html", {"invitation": True}, status=410)
    posted, known = request.method == "POST", request.user.is_authenticated
    form = NewAccountForm(request.POST if posted and not known else None)
    problem = ""
    if posted and (known or form.is_valid()):
        researcher = access.researcher(request) if known else form.save(commit=False)
        try:
            invitations.accept(invited, researcher)
        except UserError as error:
            problem = str(error)
        else:
            messages.success(request, f"You have joined {invited.project}.")
            return redirect("home") if known else _sign_in(request, researcher)
    member = access.get_role(request.user, invited.project) is not None
    context = {"form": form, "invited": invited, "member": member, "problem": problem}
    return render(request, "accounts/invitation.html", context)


def _sign_in(request: HttpRequest, researcher: Researcher) -> HttpResponse:
    login(request, researcher)
    return throttling.remember_browser(redirect("home"), researcher.username)
