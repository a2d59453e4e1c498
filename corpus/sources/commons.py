"""Wikimedia Commons, through its own search."""

from typing import Any

import httpx
from django.conf import settings

from corpus.sources import failures, search_client
from corpus.sources.failures import FetchError
from corpus.sources.search_client import ResultPage, SearchRequest, SearchResult, clean_text
from foundation import http

BROWSER = "api"
API = "https://commons.wikimedia.org/w/api.php"
# Commons asks that its standard sizes be fetched, not originals. It rejects other widths.
WIDTH, THUMBNAIL_WIDTH = 1280, 330
FILES = 6


def search_url(region: str) -> str:
    return search_client.service_url(settings.COMMONS_API, API, "Wikimedia Commons")


def search(client: httpx.Client, request: SearchRequest) -> ResultPage:
    parameters = {
        "action": "query",
        "format": "json",
        "generator": "search",
        "gsrnamespace": FILES,
        "gsrsearch": f"{request.query} filetype:bitmap|drawing",
        "gsrlimit": 50,
        "prop": "imageinfo",
        "iiprop": "url|mime",
        "iiurlwidth": THUMBNAIL_WIDTH if request.thumbnails else WIDTH,
        **request.cursor,
    }
    response, body = search_client.get_json(client, search_url(request.region), parameters)
    body = search_client.require_json_object(response, body)
    if isinstance(error := body.get("error"), dict):  # It comes with HTTP 200.
        is_rate_limited = error.get("code") in ("ratelimited", "maxlag")
        cause = failures.RATE_LIMITED if is_rate_limited else failures.SERVER_ERROR
        raise FetchError(
            cause, clean_text(error.get("info")), http.parse_retry_after(response.headers)
        )
    try:
        pages = body.get("query", {}).get("pages", {})
        listed = list(pages.values()) if isinstance(pages, dict) else pages
        files = search_client.require_results(listed)
        # They come in order of their ids, and `index` is the search's order.
        files.sort(key=lambda file: file["index"])
        hits = [_hit(position, file) for position, file in enumerate(files, 1)]
        cursor = dict(body.get("continue", {}))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise FetchError(failures.GARBLED, "it is not a list of files") from None
    return ResultPage(hits, is_last=not cursor, cursor=cursor)


def _hit(position: int, file: dict[str, Any]) -> SearchResult:
    info = (file.get("imageinfo") or [{}])[0]
    url = info.get("thumburl") or info.get("url")
    return SearchResult.from_json(position, url, info.get("descriptionurl"), file.get("title"))
