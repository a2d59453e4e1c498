"""Confirm or correct what an analysis suggests, and save the decisions as a table.

A long list is searched and paged, so every button submits the rows that are shown. Changes from the
result are stored in the session, and saving applies all of them.
"""

from collections import Counter
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode

from django.contrib import messages
from django.core.files.base import ContentFile
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from analysis.web import access, result_cache, uploads
from analysis.web.analysis_request import AnalysisRequest
from foundation.accounts.access import require_editor
from foundation.errors import suggest
from foundation.tables import writer
from foundation.tables.spec import Column, Table
from foundation.web.middleware import repeatable
from foundation.web.shortcuts import paginate
from foundation.wording import count

ROWS_PER_PAGE = 100
SESSION_KEY = "review_changes"
MAX_REVIEWS_IN_SESSION = 5

Row = dict[str, Any]
Changes = dict[str, list[Any]]
"""By a row's field: what is typed, and whether it is selected."""


def review(request: HttpRequest, pk: int) -> HttpResponse:
    run = access.find_run(request, pk)
    require_editor(request, run.project)
    suggestions = run.outcome.get("report", {}).get("review")
    if not suggestions or "kept" not in suggestions:  # Cached by 0.1.0: its page recomputes it.
        return redirect(run)
    found, is_posted = _add_field_names(suggestions), request.method == "POST"
    changes = request.session.get(SESSION_KEY, {}).get(str(pk), {})
    if is_posted:
        changes = {} if "discard" in request.POST else _merge_posted(changes, found, request.POST)
        _remember(request, pk, changes)
        if request.POST.keys() & {"find", "turn", "discard"}:
            return _browse(request)
    rows = _apply_changes(found, changes, suggestions["choices"])
    invalid = [row for row in rows if row["error"]] if is_posted else []
    if is_posted and not invalid:
        return _save(request, AnalysisRequest.from_run(run), suggestions, rows)
    search = request.GET.get("q", "").strip()
    matching = [r for r in rows if search.casefold() in f"{r['key']} {r['was']}".casefold()]
    # Sorted by the result's own selection, so that selecting a row keeps it on its page.
    page = paginate(request, sorted(matching, key=lambda row: row["was_confirmed"]), ROWS_PER_PAGE)
    context = {
        "run": run,
        "review": suggestions,
        "confirmed": sum(row["confirmed"] for row in rows),
        "unsaved": sum(row["field"] in changes for row in rows),
        "page": page,
        "rows": [*[row for row in invalid if row not in page][:ROWS_PER_PAGE], *page],
        "has_errors": is_posted,
        "search": search,
        "study": run.study,
        "audit": run.audit,
        "tab": "results",
    }
    # Status 400 would restore the submitted form, but an invalid row may be from another page.
    return render(request, "analysis/review.html", context)


def _add_field_names(suggestions: dict[str, Any]) -> list[Row]:
    """A key may have several rows. Their field names are stable if new data adds other keys."""
    seen: Counter[str] = Counter()
    named = []
    for row in suggestions["rows"]:
        source = f":{quote(row['source'])}" if len(suggestions["choices"]) > 1 else ""
        name = quote(row["key"]) + source
        seen[name] += 1
        before = {"was": row["value"], "was_confirmed": row["confirmed"]}
        named.append({**row, **before, "field": f"{seen[name]}:{name}"})
    return named


def _merge_posted(changes: Changes, rows: list[Row], form: QueryDict) -> Changes:
    selected, changes = set(form.getlist("confirmed")), dict(changes)
    for row in rows:
        if (field := row["field"]) in form:
            changes[field] = [form.get(field, "").strip(), field in selected]
            if changes[field] == [row["was"], row["was_confirmed"]]:
                del changes[field]
    return changes


def _remember(request: HttpRequest, pk: int, changes: Changes) -> None:
    """Also after a save: Back leads to this run's page, and a second save must keep the first."""
    others = [item for item in request.session.get(SESSION_KEY, {}).items() if item[0] != str(pk)]
    request.session[SESSION_KEY] = dict([*others, (str(pk), changes)][-MAX_REVIEWS_IN_SESSION:])


def _browse(request: HttpRequest) -> HttpResponse:
    shown = request.POST if "find" in request.POST else request.GET
    query = {"q": shown.get("q", "").strip(), "page": request.POST.get("turn", "")}
    wanted = urlencode({name: value for name, value in query.items() if value})
    return repeatable(redirect(f"{request.path}?{wanted}".rstrip("?")))


def _apply_changes(rows: list[Row], changes: Changes, choices: dict[str, list[str]]) -> list[Row]:
    spellings = {
        source: {"": "", **{choice.casefold(): choice for choice in some}}
        for source, some in choices.items()
    }
    changed = []
    for row in rows:
        typed, confirmed = changes.get(row["field"], [row["was"], row["was_confirmed"]])
        value, error = spellings[row["source"]].get(typed.casefold()), ""
        if confirmed and value is None:
            close = suggest(typed, choices[row["source"]])
            error = f"Pick one from the list. {close if close.endswith('?') else ''}"
        value = typed if value is None else value
        changed.append({**row, "value": value, "confirmed": confirmed, "error": error})
    return changed


def _decisions(kept: list[list[str]], rows: list[Row]) -> list[list[str]]:
    """The rows of a table that accepts the selected matches, and no other match for their keys."""
    answers = {(key, value, source): answer for key, value, answer, source in kept}
    for row in rows:
        if not row["confirmed"]:
            answers.setdefault((row["key"], row["was"], row["source"]), "")
        for value in filter(None, [row["was_confirmed"] and row["was"], row["unless_refused"]]):
            answers[row["key"], value, row["source"]] = "no"
    answers |= {(r["key"], r["value"], r["source"]): "yes" for r in rows if r["confirmed"]}
    # Undecided rows are listed too, or a decision for another table or source would fill them.
    return [[key, value, said, source] for (key, value, source), said in answers.items()]


def _save(
    request: HttpRequest, analysis: AnalysisRequest, suggestions: dict[str, Any], rows: list[Row]
) -> HttpResponse:
    name = suggestions["setting"]
    columns = dict.fromkeys([*suggestions["columns"], "confirmed", "source"], Column(""))
    table = Table(columns, _decisions(suggestions["kept"], rows))
    file = ContentFile(b"".join(writer.stream(table, ".csv")), f"{name}.csv")
    saved = uploads.add(analysis.project, file, by=request.user.get_username())
    settings = {**analysis.settings, name: saved}
    used = count(sum(row["confirmed"] for row in rows), "selected row")
    messages.success(request, f"Saved {saved.name}, with {used}. Other analyses can also use it.")
    return redirect(result_cache.request_run(replace(analysis, settings=settings)))
