"""Every form on every page of the console, found by itself: sent twice, and refused."""

import re
from functools import cache

import pytest
from django.contrib.messages import ERROR
from django.core.files.base import ContentFile
from django.db import connection
from django.test import Client
from django.urls import resolve

from facetally.middleware import html_forms
from facetally.middleware.rejected_forms import TOKEN
from tests.support.routes import WRITE, all_routes, paths, undone

pytestmark = [pytest.mark.django_db, pytest.mark.xdist_group("every_form")]

WRONG = 'not <a> "valid" & name\x01' + "!" * 70
NOT_SENT_AS_SHOWN = ("button", "file", "select", "textarea", *html_forms.CHECKABLE)
NOT_DATA = {"django_session", "facetally_formreceipt"}
REDONE = {"crowd_bonusbatch", "crowd_bonus"}
"""A page that asks for a confirmation stores its quote anew."""


def signed_in(secret):
    client = Client()
    client.force_login(secret.owner)
    client.get("/team/")  # For the CSRF cookie.
    return client


@cache
def console_paths(secret):
    found = {}
    for route in all_routes():
        if not route.startswith("api/") and route.endswith("/") and "<token>" not in route:
            found[route] = [
                path
                for path in paths(route, secret.values)
                if not getattr(resolve(path).func, "csrf_exempt", False)
            ]
    return found


@cache
def forms_on_pages(secret):
    """One of each shape: its route, its fields and its buttons."""
    client, found = signed_in(secret), {}
    for page in (path for some in console_paths(secret).values() for path in some):
        with undone():
            response = client.get(page)
            html = response.getvalue().decode(errors="replace")
        if response.status_code == 200:
            for form in html_forms.parse_forms(html, page):
                route = resolve(form.path)
                if not getattr(route.func, "csrf_exempt", False):
                    shape = [
                        one.value if one.kind == "button" else one.name for one in form.controls
                    ]
                    found.setdefault((route.route, *dict.fromkeys(shape)), form)
    return list(found.values())


def shown_in(form):
    """What a browser sends of it, before any button."""
    fields = {}
    for one in form.controls:
        if one.kind == "option":
            if "selected" in one.attributes or one.name not in fields:
                fields[one.name] = [one.value]
        elif "checked" in one.attributes or one.kind not in NOT_SENT_AS_SHOWN:
            fields.setdefault(one.name, []).append(one.value)
    return fields


def with_each_button(form, fields):
    buttons = {(one.name, one.value) for one in form.controls if one.kind == "button"}
    return [fields | {name: [value]} for name, value in sorted(buttons)] or [fields]


def post(client, path, fields):
    """The answer, and the tables that it wrote to."""
    written = set()

    def watch(execute, sql, *rest):
        written.update(WRITE.findall(sql[:200]))
        return execute(sql, *rest)

    for file in (one for one in fields.values() if isinstance(one, ContentFile)):
        file.seek(0)
    with connection.execute_wrapper(watch):
        response = client.post(path, fields)
        response.getvalue()  # Which closes a download's file.
    return response, written - NOT_DATA


def refused(response):
    levels = getattr(response.wsgi_request._messages, "levels", ())
    return response.status_code >= 400 or ERROR in levels


def test_no_form_acts_twice(secret):
    # A route whose form is on no page in this state gets the fields that most views act on.
    general = secret.form(secret.project) | {TOKEN: "one showing"}
    shown = {form.path for form in forms_on_pages(secret)}
    others = (some[0] for some in console_paths(secret).values() if some and not shown & {*some})
    sendings = [(path, general) for path in others]
    for form in forms_on_pages(secret):
        fields = shown_in(form)
        assert TOKEN in fields, form.path
        blank = (one for one in form.controls if one.kind in ("text", "textarea") and not one.value)
        fields |= {one.name: ["typed"] for one in blank if "required" in one.attributes}
        sendings += [(form.path, one) for one in with_each_button(form, fields)]
    client, acted, faults = signed_in(secret), set(), []
    for path, fields in sendings:
        if resolve(path).view_name in ("sign-out", "review-image"):  # The second takes JSON.
            continue
        with undone():
            first, written = post(client, path, fields)
            is_a_page = fields is general and first.status_code == 200  # As for a GET.
            if written - REDONE and not refused(first) and not is_a_page:
                second, again = post(client, path, fields)
                if again or refused(second):
                    faults.append(f"{path} answers {second.status_code} and writes {again}")
                acted.add(resolve(path).view_name)
        client.cookies.pop("messages", None)
    assert not faults, "\n".join(faults)
    assert acted >= {"project-invite", "tokens", "study-clone", "study-state", "upload-delete"}


def test_every_refused_form_keeps_what_was_typed_but_no_password(secret):
    client, kept, faults = signed_in(secret), set(), []
    for form in forms_on_pages(secret):
        typed = [one for one in form.controls if one.kind in ("text", "textarea", "number")]
        typed = {one.name: [WRONG] for one in typed if "disabled" not in one.attributes}
        hidden = {one.name: ["a-password"] for one in form.controls if one.kind == "password"}
        for fields in with_each_button(form, shown_in(form) | typed | hidden):
            if not (typed or hidden):
                continue
            with undone():
                response = client.post(form.path, fields)
                assert "a-password" not in f"{response.text} {dict(client.session)}"
                if not refused(response):
                    continue
                page = client.get(response["Location"]) if "Location" in response else response
            held = re.findall('not &lt;a&gt; &quot;valid&quot; &amp; name\x01!{70}["<]', page.text)
            if len(held) < len(typed):
                faults.append(f"{form.path} keeps {len(held)} of {sorted(typed)}")
            kept.add(resolve(form.path).view_name)
    assert not faults, "\n".join(faults)
    assert kept >= {"study-clone", "project-rename", "erase-by-id", "add-categories", "study-edit"}
