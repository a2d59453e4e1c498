"""Create, publish and manage the studies on Prolific that recruit for a study here."""

import re
from typing import Any

from django.http import HttpRequest
from django.utils import timezone

from crowd import recruiters
from crowd.models import Study
from crowd.payments.money import Quote, format_money
from crowd.recruiters.prolific import client, drafts, locks
from crowd.recruiters.prolific.models import Recruitment
from crowd.studies import cost_estimates, pace
from crowd.studies.lifecycle import log_event
from foundation import http
from foundation.accounts import spending
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.wording import count

CHANGES = {
    "pause": ("PAUSE", "paused"),
    "resume": ("START", "resumed"),
    "stop": ("STOP", "stopped"),
}
HALTS = ("pause", "stop")
"""These only reduce spending, so any editor may use them."""
STUDY_ID = re.compile(r"(?:.*/studies/)?(\w{1,64})(?:[/?#].*)?", re.ASCII)

Remote = dict[str, Any]


def find(study: Study, prolific_id: str = "") -> Recruitment:
    """Without an id, the latest."""
    known = {recruitment.prolific_id: recruitment for recruitment in study.recruitments.all()}
    if not known:
        raise UserError(f"'{study.name}' has no recruitment yet. Create a draft, or attach one.")
    if prolific_id and prolific_id not in known:
        raise UserError(f"There is no recruitment '{prolific_id}'. {suggest(prolific_id, known)}")
    return known[prolific_id or list(known)[-1]]


def find_obstacle(study: Study) -> str:
    """Why the study cannot have a recruitment, if it cannot."""
    if study.document.recruiting.recruiter != "prolific":
        setting = study.document.mention("recruiting.recruiter")
        return f"'{study.name}' does not recruit on Prolific: see {setting}."
    if study.state == Study.State.DRAFT:
        return (
            f"Open '{study.name}' first. Opening freezes the reward and codes that Prolific is "
            "given."
        )
    return ""


def create_draft(
    study: Study, options: drafts.DraftOptions, *, by: str, request: HttpRequest | None = None
) -> Recruitment:
    spending.require(by)
    if cause := find_obstacle(study):
        raise UserError(cause)
    link = recruiters.arrival_url(study, request)
    if http.is_loopback(link) and not http.is_loopback(client.base_url()):
        raise UserError(
            "The study's link works only on this computer. Set FACETALLY_PUBLIC_URL to the URL "
            "at which participants reach this server."
        )
    with locks.lock_study(study):
        if study.recruitments.filter(status=Recruitment.DRAFT).exists():
            raise UserError("There is a draft already. Publish it or discard it first.")
        body = drafts.build_request(study, options, link)
        try:
            remote = client.call_once("POST", "/studies/", body)
        except client.NoAnswerError as error:
            raise UserError(f"{error} If the draft is on Prolific's site, attach it.") from None
        return _add(study, remote, options.model_dump(), by, "drafted a recruitment")


def attach(study: Study, id_or_url: str, *, by: str) -> Recruitment:
    """Attach a study that was created on Prolific's site, given its id or its URL."""
    spending.require(by)
    if cause := find_obstacle(study):
        raise UserError(cause)
    if not (found := STUDY_ID.fullmatch(id_or_url.strip())):
        raise UserError("Give the study's id on Prolific, or the URL of its page there.")
    remote = client.call("GET", f"/studies/{found[1]}/")
    if not leads_to(remote, study):
        raise UserError("That study does not send people to this one. Give it this study's link.")
    _check_codes(study, remote)
    return _add(study, remote, {}, by, "attached a recruitment")


def _check_codes(study: Study, remote: Remote) -> None:
    codes = recruiters.get_codes(study)
    actions = {
        entry["code"]: {action["action"] for action in entry.get("actions") or []}
        for entry in remote.get("completion_codes") or []
    }
    if missing := [code for code in codes if code not in actions]:
        raise UserError(f"Add these completion codes to it first: {', '.join(missing)}.")
    for code in (codes.finished, codes.failed_check):
        if "REQUEST_RETURN" in actions[code]:
            raise UserError(
                f"Its code {code} asks for a return, which would cost people who worked their "
                "pay. Set it to manual review."
            )
    for code in (codes.no_consent, codes.no_work):
        if "AUTOMATICALLY_APPROVE" in actions[code]:
            raise UserError(
                f"Its code {code} approves automatically, which would pay people who did no work. "
                "Set it to ask for a return."
            )


def leads_to(remote: Remote, study: Study) -> bool:
    return study.arrival_path in (remote.get("external_study_url") or "")


def _add(study: Study, remote: Remote, audience: Remote, by: str, action: str) -> Recruitment:
    with writing():
        if Recruitment.objects.filter(prolific_id=remote["id"]).exists():
            raise UserError("That recruitment is attached already.")
        recruitment = study.recruitments.create(
            prolific_id=remote["id"], audience=audience, **_parse_fields(remote)
        )
        log_event(recruitment.study, by, action, count(recruitment.places, "place"))
    return recruitment


def discard(recruitment: Recruitment, *, by: str) -> None:
    spending.require(by)
    try:
        _require_draft(recruitment)
        client.call("DELETE", _path(recruitment))
    except client.RefusedError as error:
        if error.status != 404:
            raise
    with writing():
        if Recruitment.objects.filter(pk=recruitment.pk).delete()[0]:
            log_event(recruitment.study, by, "discarded a recruitment")


def refresh(recruitment: Recruitment) -> Remote:
    """It can also be changed on Prolific's site, so nothing is priced from what was stored."""
    remote: Remote = client.call("GET", _path(recruitment))
    _store(recruitment, remote)
    return remote


def quote_publishing(recruitment: Recruitment) -> Quote:
    remote = _require_draft(recruitment)
    return _quote(recruitment, remote, "Publish on Prolific", recruitment.places)


def publish(recruitment: Recruitment, *, confirmed: int, by: str) -> None:
    spending.require(by)
    with locks.lock_study(recruitment.study):
        quote = quote_publishing(recruitment)
        quote.require(confirmed)
        detail = f"{count(recruitment.places, 'place')}, {quote.shown_total}"
        _send_transition(recruitment, "PUBLISH", by, "published a recruitment", detail)


def quote_places(recruitment: Recruitment, places: int) -> Quote:
    """`places` is the new total, so that a repeated request adds them only once."""
    remote = refresh(recruitment)
    if recruitment.is_draft:
        raise UserError("Places are added to a published recruitment. Discard this draft instead.")
    if places <= recruitment.places:
        raise UserError(f"It has {count(recruitment.places, 'place')} already. Give the new total.")
    more = places - recruitment.places
    return _quote(recruitment, remote, f"Add {count(more, 'place')}", more)


def add_places(recruitment: Recruitment, places: int, *, confirmed: int, by: str) -> None:
    spending.require(by)
    with locks.lock_study(recruitment.study):
        quote = quote_places(recruitment, places)
        quote.require(confirmed)
        detail = f"from {recruitment.places:,} to {places:,}, {quote.shown_total}"
        try:
            remote = client.call("PATCH", _path(recruitment), {"total_available_places": places})
        except client.NoAnswerError:
            with writing():
                log_event(recruitment.study, by, "asked for places, with no answer", detail)
            raise
        _store_change(recruitment, remote, by, "added places", detail)


def change(recruitment: Recruitment, name: str, *, by: str) -> None:
    """Pause, resume or stop. None commits more money than was confirmed at publishing."""
    action, done = CHANGES[name]
    if name not in HALTS:
        spending.require(by)
    with locks.lock_study(recruitment.study):
        refresh(recruitment)
        if recruitment.is_draft:
            raise UserError("This recruitment is a draft. Publish it first.")
        if name == "resume":
            _require_open(recruitment.study)
        _send_transition(recruitment, action, by, f"{done} a recruitment")


def _quote(recruitment: Recruitment, remote: Remote, action: str, places: int) -> Quote:
    study, reward = recruitment.study, recruitment.reward
    _require_open(study)
    expected = cost_estimates.Estimate(study)
    currency = expected.currency
    if (charged_in := remote.get("currency_code") or currency) != currency:
        raise UserError(f"Prolific would pay this in {charged_in}, and the study is in {currency}.")
    body = {"reward": reward, "total_available_places": places}
    # In cents, with the account's fees and VAT.
    total = round(float(client.call("POST", "/study-cost-calculator/", body)["total_cost"]))
    if recruitment.is_draft:  # A representative sample can cost more than its places.
        total = max(total, round(remote.get("total_cost") or 0))
    lines = [
        f"{count(places, 'place')} at {format_money(reward, currency)}: "
        f"{format_money(places * reward, currency)}",
        f"Prolific's fees and VAT: {format_money(total - places * reward, currency)}",
        f"About {places * recruitment.minutes / 60:,.1f} hours of work, at "
        f"{recruitment.minutes:g} minutes per participant",
    ]
    warnings = [
        cost_estimates.pay_warning(reward, recruitment.minutes, currency) or expected.warning
    ]
    if (needed := pace.Pace(study).workers_left) is not None and needed < places:
        warnings.append(f"The study has work left for about {count(needed, 'person', 'people')}.")
    if study.document.pilot:
        warnings.append("This study is a pilot, with short time-outs. Its people are really paid.")
    return Quote(action, total, currency, lines, list(filter(None, warnings)))


def _require_draft(recruitment: Recruitment) -> Remote:
    remote = refresh(recruitment)
    if not recruitment.is_draft:
        raise UserError("This recruitment is published already.")
    return remote


def _require_open(study: Study) -> None:
    if study.state != Study.State.OPEN:
        raise UserError(f"'{study.name}' is {study.state}, and would turn people away. Open it.")


def _send_transition(
    recruitment: Recruitment, action: str, by: str, done: str, detail: str = ""
) -> None:
    before = recruitment.status
    try:
        remote = client.call("POST", _path(recruitment) + "transition/", {"action": action})
    except UserError:
        # An attempt whose response was lost may have worked, so that the retry was rejected.
        try:
            remote = refresh(recruitment)
        except client.NoAnswerError:
            event = f"asked to {action.lower()}, with no answer"
            with writing():
                log_event(recruitment.study, by, event, detail)
            raise
        if recruitment.status == before:
            raise
    _store_change(recruitment, remote, by, done, detail)


def _store_change(
    recruitment: Recruitment, remote: Remote, by: str, action: str, detail: str
) -> None:
    with writing():
        _store(recruitment, remote, sync_due_at=timezone.now())
        log_event(recruitment.study, by, action, detail)


def _path(recruitment: Recruitment) -> str:
    return f"/studies/{recruitment.prolific_id}/"


def _parse_fields(remote: Remote) -> dict[str, Any]:
    return {
        "status": remote["status"],
        "places": round(remote["total_available_places"]),
        "reward": round(remote["reward"]),
        "minutes": remote["estimated_completion_time"],
    }


def _store(recruitment: Recruitment, remote: Remote, **more: Any) -> None:
    with writing():
        Recruitment.objects.filter(pk=recruitment.pk).update(**_parse_fields(remote), **more)
    for name, value in _parse_fields(remote).items():
        setattr(recruitment, name, value)
