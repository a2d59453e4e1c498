"""A SearXNG server that the operator runs. It merges engines, so each is asked on its own."""

import os
from typing import Any

from django.conf import settings

from corpus.sources import failures, web
from corpus.sources.failures import Failure
from foundation.errors import UserError

BROWSER = "searxng"


def address(region: str) -> str:
    """Engines go by where a request comes from too, so a region may have a server of its own."""
    own = os.environ.get(f"FACETALLY_SEARXNG_URL_{region.upper().replace('-', '_')}", "")
    if not (base := (own or settings.SEARXNG_URL).strip().rstrip("/")):
        raise UserError(
            "Google, Bing, Baidu and Yandex are searched through your own SearXNG server. "
            "Set FACETALLY_SEARXNG_URL to its address, such as http://localhost:8888."
        )
    return base.removesuffix("/search") + "/search"


def search(client: web.Client, question: web.Question) -> web.Page:
    engine = f"{question.engine} images"
    parameters = {
        "q": question.query,
        "format": "json",
        "engines": engine,
        "pageno": question.page,
        "language": question.region or "all",
        "safesearch": 2 if question.safe else 0,
    }
    response, body = web.ask(client, address(question.region), parameters)
    if response.status_code == 403:
        raise Failure(failures.NO_SERVICE, "add json to search.formats in SearXNG's settings.yml")
    body = web.checked(response, body)
    results = web.objects(body.get("results"))
    # Asked for an engine that it lacks, SearXNG answers from its default ones.
    if any(engine not in (one.get("engines") or [one.get("engine", engine)]) for one in results):
        raise Failure(failures.NO_SERVICE, f"other engines answered; enable '{engine}' in SearXNG")
    if not results and (silent := body.get("unresponsive_engines")):
        raise Failure(failures.BLOCKED, web.words(_reason(silent)))
    hits = []
    for order, one in enumerate(results, 1):
        urls = [one.get("img_src"), one.get("thumbnail_src") or one.get("thumbnail")]
        url = next(filter(None, reversed(urls) if question.thumbnails else urls), "")
        # It regroups results, and merges an engine's own repeats; positions are the engine's.
        for position in _positions(one) or [order]:
            hits.append(web.Hit.of(position, url, one.get("url"), one.get("title")))
    hits.sort(key=lambda hit: hit.position)
    return web.Page(hits, hits[-1].position if hits else 0)


def _positions(result: dict[str, Any]) -> list[int]:
    given = result.get("positions")
    return [n for n in given if isinstance(n, int) and n > 0] if isinstance(given, list) else []


def _reason(silent: Any) -> str:
    first = silent[0] if isinstance(silent, list) else silent
    return ": ".join(map(str, first)) if isinstance(first, list) else str(first)
