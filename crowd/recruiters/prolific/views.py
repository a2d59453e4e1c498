"""A study's Prolific tab. It shows Prolific's ids and spends money, so it is for editors."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from crowd import recruiters
from crowd.models import Study, number_in
from crowd.participants.ids import id_key
from crowd.payments import accounts, alerts, statement
from crowd.payments.money import Quote, currency_of, format_money
from crowd.recruiters.prolific import (
    approvals,
    bonus_lists,
    bonus_payments,
    bonuses,
    client,
    demographics,
    drafts,
    recruitments,
    submission_review,
    submission_sync,
)
from crowd.recruiters.prolific.bonus_lists import BonusOptions
from crowd.recruiters.prolific.models import ProlificProfile, Submission
from crowd.studies import cost_estimates, pace
from crowd.views.console import editable_study
from foundation.accounts import audit_log, spending
from foundation.errors import UserError
from foundation.options.forms import OptionsForm, form_field
from foundation.web import downloads, uploaded_files
from foundation.web.shortcuts import errors_as_messages, paginate
from foundation.wording import count

SUBMISSIONS_PER_PAGE = 50
ACCOUNTS_PER_PAGE = 100
MAX_NAMED = 20
CODE_LABELS = ("Finished", "No consent", "Failed check", "No work left")

View = Callable[..., HttpResponse]


class DraftForm(OptionsForm[drafts.DraftOptions]):
    """Starts from the last recruitment's options, and the places that the study still needs."""

    def __init__(self, study: Study, data: Any = None) -> None:
        last, places = study.recruitments.last(), pace.Pace(study).workers_left
        initial = {**(last.audience if last else {}), "places": places or None}
        super().__init__(drafts.DraftOptions, data, omit=["leave_out"], initial=initial)
        options = {option.name: option for option in self.model.describe()}
        for name in ("sample", "content_warning"):
            self.fields[name] = form_field(options[name], blank="None")
        others = Study.objects.filter(project=study.project).exclude(pk=study.pk)
        if names := list(others.order_by("name").values_list("name", flat=True)):
            self.fields["leave_out"] = form_field(options["leave_out"], names)
        shortest = drafts.min_time_limit(cost_estimates.Estimate(study).minutes)
        self.fields["time_limit"].help_text += f" For this study, that is {shortest}."


class BonusForm(OptionsForm[BonusOptions]):
    def __init__(self, *posted: Any) -> None:
        super().__init__(BonusOptions, *posted)
        options = {option.name: option for option in self.model.describe()}
        self.fields["who"] = form_field(options["who"], blank=None, initial="approved")


def action(act: Callable[..., str | HttpResponse]) -> View:
    """A POST by an editor. The tab shows the message that `act` returns, or its error."""

    @require_POST
    @wraps(act)
    def view(request: HttpRequest, name: str) -> HttpResponse:
        study = editable_study(request, name)
        with errors_as_messages(request):
            outcome = act(request, study, request.user.get_username())
            if isinstance(outcome, HttpResponse):
                return outcome
            messages.success(request, outcome)
        return redirect("prolific", name)

    return view


def _page(request: HttpRequest, study: Study, template: str, **context: Any) -> HttpResponse:
    context |= {"study": study, "tab": "prolific"}
    return render(request, f"prolific/{template}.html", context)


def tab(request: HttpRequest, name: str) -> HttpResponse:
    study = editable_study(request, name)
    currency = currency_of(study)
    strangers = submission_sync.find_people_without_submission(study)
    batches = bonuses.list_confirmed_batches(study).annotate(
        size=Count("bonuses"), seen=Count("bonuses", filter=Q(bonuses__paid=True))
    )
    timed_out = list(bonus_lists.find_group(study, "unpaid"))
    owed = accounts.find_accounts(study, timed_out)
    return _page(
        request,
        study,
        "tab",
        obstacle=recruitments.find_obstacle(study),
        has_token=client.has_token(),
        link=recruiters.arrival_url(study, request),
        codes=zip(CODE_LABELS, recruiters.get_codes(study), strict=True),
        recruitments=[
            (
                recruitment,
                format_money(recruitment.reward, currency),
                submission_sync.count_statuses(recruitment).items(),
            )
            for recruitment in study.recruitments.all()
        ],
        strangers=strangers.order_by("number")[:MAX_NAMED],
        stranger_count=strangers.count(),
        alerts=alerts.find_alerts([study]),
        unpaid=sum(owed[submission.pk].owed > 0 for submission in timed_out),
        batches=[
            (batch, format_money(batch.total, currency), bonus_payments.can_release(batch))
            for batch in batches.reverse()
        ],
        bonus_form=BonusForm(),
        profiles=ProlificProfile.objects.filter(person__study=study).count(),
        **_submissions_context(request, study),
    )


def _submissions_context(request: HttpRequest, study: Study) -> dict[str, Any]:
    everyone = found = submission_sync.list_submissions(study)
    if status := request.GET.get("status", ""):
        found = found.filter(status=status)
    if search := request.GET.get("q", "").strip():
        wanted = Q(prolific_id__iexact=search) | Q(person__id_key=id_key(search))
        if number := number_in(search):
            wanted |= Q(person__number=number)
        found = found.filter(wanted)
    if deciding := "deciding" in request.GET:
        awaiting = list(submission_review.filter_doubtful(found.filter(status=Submission.AWAITING)))
        advice = submission_review.advise(study, awaiting)
        undecided = [submission for submission in awaiting if not advice[submission.pk].is_for_bulk]
        page = paginate(request, undecided, SUBMISSIONS_PER_PAGE)
    else:
        page = paginate(request, found, SUBMISSIONS_PER_PAGE)
        awaiting = [submission for submission in page if submission.status == Submission.AWAITING]
        advice = submission_review.advise(study, awaiting)
    statuses = dict(everyone.order_by("status").values_list("status").annotate(Count("pk")))
    return {
        "page": page,
        "rows": [(submission, advice.get(submission.pk)) for submission in page],
        "statuses": statuses,
        "awaiting": statuses.get(Submission.AWAITING, 0),
        "status": status,
        "search": search,
        "deciding": deciding,
    }


def draft(request: HttpRequest, name: str) -> HttpResponse:
    study = editable_study(request, name)
    form = DraftForm(study, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            by = request.user.get_username()
            recruitments.create_draft(study, form.options, by=by, request=request)
            messages.success(
                request, "The draft is on Prolific. Nothing is spent until you publish."
            )
            return redirect("prolific", name)
        except UserError as error:
            form.add_user_error(error)
    page = _page(request, study, "draft", form=form)
    page.status_code = 400 if form.errors else 200
    return page


def _read_confirmed_total(request: HttpRequest) -> int | None:
    return _read_number(request, "total", 10**12) if "total" in request.POST else None


def _read_number(request: HttpRequest, name: str, most: int) -> int:
    text = request.POST.get(name, "").strip()
    if not (text.isdecimal() and len(text) < 15 and int(text) <= most):
        raise UserError(f"Give the {name} as a whole number, up to {most:,}.")
    return int(text)


def _quote_page(request: HttpRequest, study: Study, quote: Quote, **kept: Any) -> HttpResponse:
    return _page(request, study, "confirm", quote=quote, kept=kept)


@action
def attach(request: HttpRequest, study: Study, by: str) -> str:
    recruitments.attach(study, request.POST.get("address", ""), by=by)
    return "The recruitment is attached."


@action
def sync(request: HttpRequest, study: Study, by: str) -> str:
    spending.require(by)
    submission_sync.sync_study(study)
    return "The submissions are up to date."


@action
def change(request: HttpRequest, study: Study, by: str) -> str | HttpResponse:
    recruitment = recruitments.find(study, request.POST.get("recruitment", ""))
    name, total = request.POST.get("change", ""), _read_confirmed_total(request)
    if name not in recruitments.HALTS:  # A quote, too, is asked of Prolific.
        spending.require(by)
    kept = {"change": name, "recruitment": recruitment.prolific_id}
    if name == "publish":
        if total is None:
            return _quote_page(request, study, recruitments.quote_publishing(recruitment), **kept)
        recruitments.publish(recruitment, confirmed=total, by=by)
    elif name == "places":
        places = _read_number(request, "places", drafts.MAX_PLACES)
        if total is None:
            quote = recruitments.quote_places(recruitment, places)
            return _quote_page(request, study, quote, places=places, **kept)
        recruitments.add_places(recruitment, places, confirmed=total, by=by)
    elif name == "discard":
        recruitments.discard(recruitment, by=by)
        return "The draft is discarded."
    elif name in recruitments.CHANGES:
        recruitments.change(recruitment, name, by=by)
    else:
        raise UserError("Choose what to do with the recruitment.")
    return f"The recruitment is {recruitment.state}, with {count(recruitment.places, 'place')}."


@action
def approve(request: HttpRequest, study: Study, by: str) -> str | HttpResponse:
    spending.require(by)
    who = request.POST.get("submission", "")
    names = [who] if who else []
    if (total := _read_confirmed_total(request)) is None:
        return _quote_page(request, study, approvals.quote(study, names), submission=who)
    approved = approvals.approve(study, names, confirmed=total, by=by)
    return f"Prolific is approving {count(approved, 'submission')}. A sync shows when it is done."


@action
def refuse(request: HttpRequest, study: Study, by: str) -> str:
    submission = submission_sync.create_finder(study)(request.POST.get("submission", ""))
    if request.POST.get("how") == "reject":
        submission_review.reject(submission, request.POST.get("message", ""), by=by)
        return f"The submission of {submission.name} is rejected."
    submission_review.request_return(submission, request.POST.get("message", ""), by=by)
    return f"{submission.name} is asked to return their submission."


@action
def bonus(request: HttpRequest, study: Study, by: str) -> str | HttpResponse:
    if (total := _read_confirmed_total(request)) is not None:
        bonuses.confirm(study, request.POST.get("order", ""), confirmed=total, by=by)
        return "The bonuses are confirmed, and will be sent in a moment."
    spending.require(by)
    form = BonusForm(request.POST, request.FILES)
    if not form.is_valid():
        errors = [f"{field.label}: {error}" for field in form for error in field.errors]
        raise UserError(" ".join([*errors, *map(str, form.non_field_errors())]))
    options = form.options
    if options.file:
        with uploaded_files.temporary_copy(request.FILES.get("file")) as path:
            amounts = bonus_lists.read_amounts(study, path)
    else:
        amounts = bonus_lists.group_amounts(study, options.who, options.amount)
    quote = bonuses.quote(study, amounts, options.purpose, extra=options.is_extra)
    return _quote_page(request, study, quote, order=quote.order)


@action
def release(request: HttpRequest, study: Study, by: str) -> str:
    batch = get_object_or_404(
        bonuses.list_batches(study), pk=_read_number(request, "batch", 10**12)
    )
    if "dismiss" in request.POST:
        bonus_payments.dismiss(batch, by=by)
        return "Those bonuses remain unpaid."
    bonus_payments.release(batch, by=by)
    return "The batch is settled. Any bonus that Prolific does not list can be paid again."


@action
def import_demographics(request: HttpRequest, study: Study, by: str) -> str:
    with uploaded_files.temporary_copy(request.FILES.get("file")) as path:
        return demographics.import_file(study, path, by=by)


def account_list(request: HttpRequest, name: str) -> HttpResponse:
    study = editable_study(request, name)
    currency, everyone = currency_of(study), accounts.list_accounts(study)
    everyone.sort(key=lambda account: (not account.overpaid, not account.owed))
    page = paginate(request, everyone, ACCOUNTS_PER_PAGE)
    totals = statement.compute_balance(everyone).format(currency)
    rows = [
        (
            account,
            statement.describe_statuses(account),
            statement.compute_balance([account]).format(currency).values(),
            statement.describe_payments(account, currency),
        )
        for account in page
    ]
    return _page(request, study, "accounts", page=page, totals=totals, rows=rows)


def download_accounts(request: HttpRequest, name: str, ending: str) -> HttpResponseBase:
    study = editable_study(request, name)
    read = partial(statement.accounts_table, study)
    response = downloads.download(read, f"{name}-accounts.{ending}")
    audit_log.record_export(request, study.project, name, f"accounts.{ending}")
    return response
