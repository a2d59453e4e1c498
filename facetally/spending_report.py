"""What every project has spent of the server's tokens and keys."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Sum

from audits.calls import rates
from audits.models import Audit
from corpus.gathering import plans
from corpus.gathering.models import Plan, Search
from corpus.sources.search_engines import ENGINES
from crowd.models import Study
from crowd.payments import accounts, statement
from crowd.payments.money import format_money
from foundation.wording import count

MODEL_SERVER = "Model server"


class Expense(NamedTuple):
    project: str
    service: str
    subject: str
    amount: str


def expenses() -> list[Expense]:
    return sorted([*_on_prolific(), *_at_model_servers(), *_on_searches()])


def _on_prolific() -> Iterator[Expense]:
    studies = Study.objects.filter(recruitments__isnull=False).distinct()
    for study in studies.select_related("project").prefetch_related("recruitments"):
        currency = study.document.recruiting.currency
        published = [r for r in study.recruitments.all() if not r.is_draft]
        places = count(sum(r.places for r in published), "place")
        set_aside = format_money(sum(r.places * r.reward for r in published), currency)
        total = statement.compute_balance(accounts.list_accounts(study))
        paid = format_money(total.paid_for_task + total.paid_extra + total.on_its_way, currency)
        amount = f"{places} published, for {set_aside}; {paid} paid to people. Both without fees."
        yield Expense(study.project.name, "Prolific", study.name, amount)


def _at_model_servers() -> Iterator[Expense]:
    for audit in Audit.objects.exclude(state=Audit.State.DRAFT).select_related("project", "meter"):
        if audit.kind.calls_server(audit):
            spent, meter = audit.kind.spent(audit), rates.get_meter(audit)
            amount = (
                f"{rates.format_money(spent)} at the prices given" if spent else "No cost is known"
            )
            if audit.kind.is_metered:
                amount += f", for {count(sum(map(meter.stored, meter.tally)), 'call')}"
            yield Expense(audit.project.name, MODEL_SERVER, audit.name, f"{amount}.")


def _on_searches() -> Iterator[Expense]:
    started = Plan.objects.filter(runs__isnull=False).distinct().defer("queries")
    paid = [name for name, engine in ENGINES.items() if engine.is_paid]
    for plan in filter(plans.is_paid, started.select_related("collection__project")):
        searches = Search.objects.filter(run__plan=plan, engine__in=paid)
        pages = searches.aggregate(sum=Sum("pages", default=0))["sum"]
        collection, amount = plan.collection, f"{count(pages, 'page')} of results."
        yield Expense(collection.project.name, "SerpApi", f"{collection.name}: {plan.name}", amount)
