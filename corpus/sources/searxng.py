"""A SearXNG server that the operator runs. It merges engines, so each is queried separately."""

import os
from typing import Any

import httpx
from django.conf import settings

from corpus.sources import search_client
from corpus.sources.failures import BLOCKED, NO_SERVICE, FetchError
from corpus.sources.search_client import ResultPage, SearchRequest, SearchResult, clean_text
from foundation.errors import UserError

BROWSER = "searxng"


def search_url(region: str) -> str:
    """Engines also use a request's origin, so a region may have its own server."""
    regional = os.environ.get(f"FACETALLY_SEARXNG_URL_{region.upper().replace('-', '_')}", "")
    if not (base := (regional or settings.SEARXNG_URL).strip().rstrip("/")):
        raise UserError(
            "Google, Bing, Baidu and Yandex are searched through your own SearXNG server. "
            "Set FACETALLY_SEARXNG_URL to its URL, such as http://localhost:8888."
        )
    return base.removesuffix("/search") + "/search"


def search(client: httpx.Client, request: SearchRequest) -> ResultPage:
    engine = f"{request.engine} images"
    parameters = {
        "q": request.query,
        "format": "json",
        "engines": engine,
        "pageno": request.page,
        "language": request.region or "all",
        "safesearch": 2 if request.safe else 0,
    }
    response, body = search_client.get_json(client, search_url(request.region), parameters)
    if response.status_code == 403:
        raise FetchError(NO_SERVICE, "add json to search.formats in SearXNG's settings.yml")
    body = search_client.require_json_object(response, body)
    results = search_client.require_results(body.get("results"))
    # Asked for an engine that it lacks, SearXNG answers from its default ones.
    if any(
        engine not in (result.get("engines") or [result.get("engine", engine)])
        for result in results
    ):
        raise FetchError(NO_SERVICE, f"other engines answered; enable '{engine}' in SearXNG")
    if not results and (unresponsive := body.get("unresponsive_engines")):
        raise FetchError(BLOCKED, clean_text(_reason(unresponsive)))
    hits = []
    for order, result in enumerate(results, 1):
        urls = [result.get("img_src"), result.get("thumbnail_src") or result.get("thumbnail")]
        url = next(filter(None, reversed(urls) if request.thumbnails else urls), "")
        page_url, title = result.get("url"), result.get("title")
        # It regroups results, and merges an engine's own repeats; positions are the engine's.
        for position in _positions(result) or [order]:
            hits.append(SearchResult.from_json(position, url, page_url, title))
    return ResultPage(sorted(hits, key=lambda hit: hit.position))


def _positions(result: dict[str, Any]) -> list[int]:
    given = result.get("positions")
    return [n for n in given if isinstance(n, int) and n > 0] if isinstance(given, list) else []


def _reason(unresponsive: Any) -> str:
    first = unresponsive[0] if isinstance(unresponsive, list) else unresponsive
    return ": ".join(map(str, first)) if isinstance(first, list) else str(first)
