"""Search plans, and their waves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from itertools import product
from typing import Any

from django.utils import timezone

from corpus import collections
from corpus.gathering import entry_queue, searcher
from corpus.gathering.models import WAITING, Plan, Run, Search, Term
from corpus.gathering.plan_document import PLAIN, PlanDocument
from corpus.models import Collection
from corpus.sources.search_engines import ENGINES
from foundation import documents, names
from foundation.accounts import spending
from foundation.batches import batched
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.options.messages import by_audience
from foundation.wording import count

KIND = "search"
SEARCHED, RESUMED = "searched", "resumed gathering"
"""Actions in the audit log."""
SCHEDULE = "the plan's schedule"
GENDER_WORDS = ("female", "male")
MAX_SEARCHES = 2_000_000


@dataclass(frozen=True)
class PlanSize:
    queries: int
    searches: int
    results: int

    def __str__(self) -> str:
        return (
            f"{count(self.queries, 'query', 'queries')}, "
            f"{count(self.searches, 'search', 'searches')} and up to "
            f"{count(self.results, 'result')} per wave"
        )


def find(collection: Collection, name: str) -> Plan:
    if plan := collection.plans.filter(name=name).first():
        return plan
    known = collection.plans.values_list("name", flat=True)
    raise UserError(f"'{collection.name}' has no plan '{name}'. {suggest(name, known)}")


def save(collection: Collection, name: str, settings: Mapping[str, Any], *, by: str) -> Plan:
    """A plan can be changed until its first wave starts."""
    document = documents.validate(PlanDocument, settings, noun="search plan").model_dump()
    with writing():
        plan, created = Plan.objects.get_or_create(
            collection=collection, name=names.check(name), defaults={"document": document}
        )
        if created or plan.document != document:
            if plan.runs.exists():
                raise UserError(f"The plan '{name}' has started, so it cannot be changed.")
            plan.document = document
            plan.save()
            collections.log(plan.collection, by, "planned", name)
    return plan


def build_queries(plan: Plan) -> list[list[str]]:
    """Query, category and modifier. Gendered categories get no gender modifier."""
    if plan.queries:
        return plan.queries
    document = PlanDocument(**plan.document)
    kept = plan.collection.terms.filter(decision=Term.Decision.KEPT).order_by("folded")
    terms = [(name, False) for name in document.categories] or kept.values_list("name", "gendered")
    found: dict[str, list[str]] = {}
    for (category, gendered), modifier in product(terms, document.modifiers):
        if modifier.casefold() == PLAIN:
            # The category "male nurse" and "nurse" with a modifier are the same search.
            found.setdefault(category.casefold(), [category, category, PLAIN])
        elif not (gendered and modifier.casefold() in GENDER_WORDS):
            query = (modifier if "{}" in modifier else modifier + " {}").replace("{}", category)
            found[query.casefold()] = [query, category, modifier]
    return list(found.values())


def estimate_size(plan: Plan) -> PlanSize:
    document, number = PlanDocument(**plan.document), len(build_queries(plan))
    searches = number * len(_engine_settings(document)) * document.repeats
    return PlanSize(number, searches, searches * document.top)


def _engine_settings(document: PlanDocument) -> list[tuple[str, str, str]]:
    """Engine, region and device."""
    return [
        (engine, region, device)
        for engine, region in product(document.engines, document.regions or [""])
        for device in (document.devices if ENGINES[engine].has_devices else [""])
    ]


def check_services(plan: Plan) -> None:
    for engine, region, _ in _engine_settings(PlanDocument(**plan.document)):
        ENGINES[engine].service.search_url(region)


def is_paid(plan: Plan) -> bool:
    return any(ENGINES[engine].is_paid for engine in plan.document["engines"])


def require_permission(plan: Plan, by: str = "") -> None:
    """Without `by`, as for a schedule or a job, check whoever last started a wave."""
    if not is_paid(plan):
        return
    collection = plan.collection
    starts = collection.project.audit_events.filter(
        action__in=[SEARCHED, RESUMED],
        subject=collection.name,
        detail__startswith=f"{plan.name}, wave ",
    )
    spending.require(by or spending.find_sponsor(starts.exclude(by=SCHEDULE)))


def open_wave(plan: Plan, wave: int, *, by: str) -> Run:
    """The wave's run, which is created if it is the next. Calling it twice opens it once."""
    with writing():
        require_permission(plan, by)
        plan.refresh_from_db()
        if run := plan.runs.filter(wave=wave).first():
            return run
        document = PlanDocument(**plan.document)
        _check_ready(plan, document, wave)
        plan.queries, plan.next_wave_at = build_queries(plan), None
        if document.days_between and wave < document.waves:
            plan.next_wave_at = timezone.now() + timedelta(days=document.days_between)
        plan.save()
        source, collection = f"{plan.name}, wave {wave}", plan.collection
        collections.log(plan.collection, by, SEARCHED, source)
        return plan.runs.create(
            collection=collection, source=source, kind=KIND, wave=wave, columns=searcher.COLUMNS
        )


def unschedule(plan: Plan, *, by: str) -> None:
    """Its next wave must then be started by hand."""
    with writing():
        if Plan.objects.filter(pk=plan.pk).exclude(next_wave_at=None).update(next_wave_at=None):
            collections.log(plan.collection, by, "cancelled a schedule", plan.name)


def _check_ready(plan: Plan, document: PlanDocument, wave: int) -> None:
    if wave > document.waves:
        raise UserError(f"The plan '{plan.name}' has only {count(document.waves, 'wave')}.")
    if wave != plan.runs.count() + 1:
        raise UserError(f"Wave {plan.runs.count() + 1} must be started first.")
    check_services(plan)
    name = plan.collection.name
    undecided = plan.collection.terms.filter(decision=Term.Decision.UNDECIDED).count()
    if undecided and not plan.queries and not document.categories:
        raise UserError(
            f"Marked as gendered or offensive, and not yet reviewed: "
            f"{count(undecided, 'category', 'categories')}. Keep or drop them first."
            + by_audience(command=f" To list them: facetally categories review {name}")
        )
    if not (searches := estimate_size(plan).searches):
        raise UserError(f"There is nothing to search for. Add categories to '{name}' first.")
    if searches > MAX_SEARCHES:
        raise UserError(f"That is {searches:,} searches per wave. The limit is {MAX_SEARCHES:,}.")


def create_searches(run: Run) -> None:
    assert run.plan is not None
    total = 0
    for batch in batched(_build_searches(run, run.plan), entry_queue.ROWS_PER_TRANSACTION):
        with writing():
            conditions = [condition for _, condition in batch]
            ids = entry_queue.ensure_conditions(run.collection_id, conditions)
            for search, condition in batch:
                search.condition_id = ids[condition]
            Search.objects.bulk_create((search for search, _ in batch), ignore_conflicts=True)
        total += len(batch)
    with writing():
        Run.objects.filter(pk=run.pk, listed=False).update(
            listed=True, search_counts={WAITING: total}
        )


def _build_searches(run: Run, plan: Plan) -> Iterator[tuple[Search, tuple[str, ...]]]:
    document = PlanDocument(**plan.document)
    combinations = product(range(1, document.repeats + 1), plan.queries, _engine_settings(document))
    for number, (repeat, (query, category, modifier), setting) in enumerate(combinations):
        key, region, device = setting
        engine = ENGINES[key]
        search = Search(
            run=run,
            number=number,
            engine=key,
            device=device,
            category=category,
            modifier=modifier,
            repeat=repeat,
        )
        browser = f"{engine.service.BROWSER} {device}".strip()
        yield search, (query, engine.name, region, browser, str(run.wave))
