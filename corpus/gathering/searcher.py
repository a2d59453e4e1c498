"""Run the searches. Each page of results is saved as it arrives, so none is paid for twice."""

import time
from collections import Counter
from collections.abc import Callable

import httpx
from django.utils import timezone

from corpus.gathering import entry_queue, hosts
from corpus.gathering.models import DONE, WAITING, Entry, Run, Search
from corpus.gathering.plan_document import PlanDocument
from corpus.sources import failures, search_engines
from corpus.sources.base import SourceRow
from corpus.sources.failures import FetchError
from corpus.sources.search_client import SEARCH_SECONDS, ResultPage, SearchRequest, SearchResult
from foundation import http
from foundation.db.transactions import writing

MAX_ATTEMPTS = 3
MAX_PAGES = 100
COLUMNS = ["modifier", "repeat", "page_url", "title"]
SINGLE_SEARCH_CAUSES = (failures.SERVER_ERROR, failures.GARBLED, failures.HTTP_ERROR)
"""After any other failure the engine's remaining searches would fail too, or prolong a block."""


def next_due(run: Run) -> float | None:
    return min((ready_at for ready_at, _ in _next_searches(run)), default=None)


def run_searches(
    run: Run, should_continue: Callable[[], bool], sleep: Callable[[float], None]
) -> None:
    """Until every engine is done or has told us to wait. Downloads fill such a wait."""
    assert run.plan is not None
    document, limits = PlanDocument(**run.plan.document), hosts.get_limits(run.driver)
    with http.create_client(timeout=SEARCH_SECONDS) as client:
        while should_continue() and (candidates := _next_searches(run)):
            now = time.time()
            # Engines take turns, so that all get a query at about the same time.
            ready_at, chosen = min(candidates, key=lambda pair: (max(pair[0], now), pair[1].number))
            if ready_at > now + document.pause:
                return
            if ready_at > now:
                sleep(ready_at - now)
                continue
            try:
                if failure := limits.permanent_error(chosen.engine):
                    _give_up(run, chosen, failure)
                else:
                    _save_page(run, chosen, _request_page(client, chosen, document), document.top)
            except FetchError as failure:
                _handle_failure(run, chosen, failure, limits)
            limits.by_name[chosen.engine].next_at = time.time() + document.pause


def _next_searches(run: Run) -> list[tuple[float, Search]]:
    """Each engine's next search, and when it may be made."""
    if run.plan is None:
        return []
    (limits := hosts.get_limits(run.driver)).refresh()
    waiting = run.searches.filter(outcome=WAITING).select_related("condition").order_by("number")
    firsts = (waiting.filter(engine=engine).first() for engine in run.plan.document["engines"])
    return [
        (0 if limits.permanent_error(search.engine) else limits.ready_at(search.engine), search)
        for search in firsts
        if search
    ]


def _request_page(client: httpx.Client, search: Search, document: PlanDocument) -> ResultPage:
    engine = search_engines.ENGINES[search.engine]
    request = SearchRequest(
        query=search.condition.query,
        engine=engine.name,
        region=search.condition.region,
        device=search.device,
        page=search.pages + 1,
        after=search.last_rank,
        cursor=search.cursor,
        safe=document.safe_search,
        thumbnails=document.thumbnails,
    )
    return engine.service.search(client, request)


def _build_row(search: Search, hit: SearchResult) -> SourceRow:
    cells = [search.modifier, str(search.repeat), hit.page_url, hit.title]
    attributes, rank = dict(zip(COLUMNS, cells, strict=True)), search.last_rank + hit.position
    return SourceRow(hit.url, category=search.category, rank=rank, attributes=attributes)


def _save_page(run: Run, search: Search, page: ResultPage, top: int) -> None:
    now, seen = timezone.now(), set(search.entries.values_list("file", flat=True))
    hits = [hit for hit in page.hits if search.last_rank + hit.position <= top]
    if all(hit.url in seen for hit in page.hits):  # After its last page, an engine may repeat.
        hits = []
    rows = [_build_row(search, hit) for hit in hits]
    last_rank = min(top, search.last_rank + page.hits[-1].position) if hits else search.last_rank
    ended = not hits or page.is_last or last_rank >= top or search.pages + 1 >= MAX_PAGES
    with writing():
        if not Search.objects.filter(pk=search.pk, pages=search.pages, outcome=WAITING).update(
            pages=search.pages + 1,
            last_rank=last_rank,
            cursor=page.cursor,
            attempts=0,
            outcome=DONE if ended else WAITING,
            detail="",
        ):
            return
        entries = entry_queue.build_entries(run, rows)
        for index, entry in enumerate(entries):
            entry.search, entry.condition_id = search, search.condition_id
            entry.page, entry.searched_at = search.pages + 1, now
            entry.digest = f"{search.number:x}.{search.pages:x}.{index:x}"
        Entry.objects.bulk_create(entries)
        run.tally("entry_counts", Counter({WAITING: len(entries)}))
        if ended:
            run.tally("search_counts", Counter({WAITING: -1, DONE: 1}))


def _handle_failure(
    run: Run, search: Search, failure: FetchError, limits: hosts.HostLimits
) -> None:
    attempts = search.attempts + 1
    will_retry = failure.cause in failures.TRANSIENT and attempts < MAX_ATTEMPTS
    if failure.wait is not None or will_retry:
        seconds = hosts.backoff(attempts) if failure.wait is None else failure.wait
        limits.pause(search.engine, seconds)
    if will_retry:
        with writing():
            Search.objects.filter(pk=search.pk).update(attempts=attempts)
    else:
        _give_up(run, search, failure)


def _give_up(run: Run, search: Search, failure: FetchError) -> None:
    affected = run.searches.filter(outcome=WAITING, engine=search.engine)
    if failure.cause in SINGLE_SEARCH_CAUSES:
        affected = affected.filter(pk=search.pk)
    with writing():
        number = affected.update(outcome=failure.cause, detail=failure.detail)
        run.tally("search_counts", Counter({WAITING: -number, failure.cause: number}))
