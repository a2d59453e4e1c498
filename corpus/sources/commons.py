"""Wikimedia Commons, through its own search."""

from typing import Any

from django.conf import settings

from corpus.sources import failures, web
from corpus.sources.failures import Failure

BROWSER = "api"
API = "https://commons.wikimedia.org/w/api.php"
# Commons asks that its standard sizes be fetched, and not originals. It refuses other widths.
WIDTH, THUMBNAIL_WIDTH = 1280, 330
FILES = 6


def address(region: str) -> str:
    return web.hosted(settings.COMMONS_API, API, "Wikimedia Commons")


def search(client: web.Client, question: web.Question) -> web.Page:
    parameters = {
        "action": "query",
        "format": "json",
        "generator": "search",
        "gsrnamespace": FILES,
        "gsrsearch": f"{question.query} filetype:bitmap|drawing",
        "gsrlimit": 50,
        "prop": "imageinfo",
        "iiprop": "url|mime",
        "iiurlwidth": THUMBNAIL_WIDTH if question.thumbnails else WIDTH,
        **question.cursor,
    }
    response, body = web.ask(client, address(question.region), parameters)
    body = web.checked(response, body)
    if isinstance(error := body.get("error"), dict):  # It comes with HTTP 200.
        slow = error.get("code") in ("ratelimited", "maxlag")
        cause = failures.RATE_LIMITED if slow else failures.SERVER_ERROR
        raise Failure(cause, web.words(error.get("info")), web.retry_after(response.headers))
    try:
        pages = body.get("query", {}).get("pages", {})
        files = web.objects(list(pages.values()) if isinstance(pages, dict) else pages)
        # They come in order of their ids, and `index` is the search's order.
        files.sort(key=lambda one: one["index"])
        hits = [_hit(position, one) for position, one in enumerate(files, 1)]
        cursor = dict(body.get("continue", {}))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise Failure(failures.GARBLED, "it is not a list of files") from None
    return web.Page(hits, len(hits), last=not cursor, cursor=cursor)


def _hit(position: int, file: dict[str, Any]) -> web.Hit:
    about = (file.get("imageinfo") or [{}])[0]
    url = about.get("thumburl") or about.get("url")
    return web.Hit.of(position, url, about.get("descriptionurl"), file.get("title"))
