"""Make a run's searches. Each page of results is saved as it comes, so none is paid for twice."""

import time
from collections import Counter
from collections.abc import Callable

from django.utils import timezone

from corpus.gathering import entry_queue, hosts
from corpus.gathering.documents import Document
from corpus.gathering.models import DONE, WAITING, Entry, Run, Search
from corpus.sources import engines, failures, web
from corpus.sources.base import Listed
from corpus.sources.failures import Failure
from foundation.db.transactions import writing

MAX_ATTEMPTS = 3
MAX_PAGES = 100
COLUMNS = ["modifier", "repeat", "page_url", "title"]
OF_ONE_SEARCH = (failures.SERVER_ERROR, failures.GARBLED, failures.HTTP_ERROR)
"""After any other failure the engine's remaining searches would fail too, or deepen a block."""


def next_due(run: Run) -> float | None:
    return min((at for at, _ in _candidates(run)), default=None)


def search(run: Run, go_on: Callable[[], bool], rest: Callable[[float], None]) -> None:
    """Until every engine is done or has told us to wait. Downloads fill such a wait."""
    document, known = _document(run), hosts.of(run.driver)
    with web.client() as client:
        while go_on() and (candidates := _candidates(run)):
            now = time.time()
            # Engines take their turns, so that all see a query at much the same time.
            at, chosen = min(candidates, key=lambda one: (max(one[0], now), one[1].number))
            if at > now + document.pause:
                return
            if at > now:
                rest(at - now)
                continue
            try:
                if failure := known.hopeless(chosen.engine):
                    _give_up(run, chosen, failure)
                else:
                    _save(run, chosen, _ask(client, chosen, document), document.top)
            except Failure as failure:
                _failed(run, chosen, failure, known)
            known.known[chosen.engine].next_at = time.time() + document.pause


def _document(run: Run) -> Document:
    assert run.plan is not None
    return Document(**run.plan.document)


def _candidates(run: Run) -> list[tuple[float, Search]]:
    """Each engine's next search, and when it may be made."""
    if run.plan is None:
        return []
    (known := hosts.of(run.driver)).refresh()
    waiting = run.searches.filter(outcome=WAITING).select_related("condition").order_by("number")
    firsts = (waiting.filter(engine=engine).first() for engine in run.plan.document["engines"])
    return [
        (0 if known.hopeless(one.engine) else known.ready_at(one.engine), one)
        for one in firsts
        if one
    ]


def _ask(client: web.Client, one: Search, document: Document) -> web.Page:
    engine = engines.ENGINES[one.engine]
    question = web.Question(
        query=one.condition.query,
        engine=engine.name,
        region=one.condition.region,
        device=one.device,
        page=one.pages + 1,
        after=one.last_rank,
        cursor=one.cursor,
        safe=document.safe_search,
        thumbnails=document.thumbnails,
    )
    return engine.service.search(client, question)


def _save(run: Run, one: Search, page: web.Page, top: int) -> None:
    now, seen = timezone.now(), set(one.entries.values_list("file", flat=True))
    hits = [hit for hit in page.hits if one.last_rank + hit.position <= top]
    if all(hit.url in seen for hit in page.hits):  # Past its end, an engine may start again.
        hits = []
    rows = [
        Listed(
            hit.url,
            category=one.category,
            rank=one.last_rank + hit.position,
            attributes=dict(
                zip(COLUMNS, [one.modifier, str(one.repeat), hit.page_url, hit.title], strict=True)
            ),
        )
        for hit in hits
    ]
    last_rank = min(top, one.last_rank + page.size) if hits else one.last_rank
    ended = not hits or page.last or last_rank >= top or one.pages + 1 >= MAX_PAGES
    with writing():
        if not Search.objects.filter(pk=one.pk, pages=one.pages, outcome=WAITING).update(
            pages=one.pages + 1,
            last_rank=last_rank,
            cursor=page.cursor,
            attempts=0,
            outcome=DONE if ended else WAITING,
            detail="",
        ):
            return
        entries = entry_queue.entries_of(run, rows)
        for index, entry in enumerate(entries):
            entry.search, entry.condition_id = one, one.condition_id
            entry.page, entry.searched_at = one.pages + 1, now
            entry.digest = f"{one.number:x}.{one.pages:x}.{index:x}"
        Entry.objects.bulk_create(entries)
        run.tally("entry_counts", Counter({WAITING: len(entries)}))
        if ended:
            run.tally("search_counts", Counter({WAITING: -1, DONE: 1}))


def _failed(run: Run, one: Search, failure: Failure, known: hosts.Hosts) -> None:
    attempts = one.attempts + 1
    again = failure.cause in failures.PASSING and attempts < MAX_ATTEMPTS
    if failure.wait is not None or again:
        known.pause(one.engine, hosts.backoff(attempts) if failure.wait is None else failure.wait)
    if again:
        with writing():
            Search.objects.filter(pk=one.pk).update(attempts=attempts)
    else:
        _give_up(run, one, failure)


def _give_up(run: Run, one: Search, failure: Failure) -> None:
    lost = run.searches.filter(outcome=WAITING, engine=one.engine)
    if failure.cause in OF_ONE_SEARCH:
        lost = lost.filter(pk=one.pk)
    with writing():
        number = lost.update(outcome=failure.cause, detail=failure.detail)
        run.tally("search_counts", Counter({WAITING: -number, failure.cause: number}))
