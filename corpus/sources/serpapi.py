"""SerpApi, a paid service that searches Google, Bing and Yandex."""

import os
from typing import Any

from django.conf import settings

from corpus.sources import failures, web
from corpus.sources.failures import Failure
from foundation.errors import UserError

BROWSER = "serpapi"
KEY = "FACETALLY_SERPAPI_KEY"


def address(region: str) -> str:
    if not os.environ.get(KEY, "").strip():
        raise UserError(f"SerpApi needs your key in {KEY}.")
    return web.hosted(settings.SERPAPI_URL, "https://serpapi.com", "SerpApi") + "/search.json"


def search(client: web.Client, question: web.Question) -> web.Page:
    url, key = address(question.region), os.environ[KEY].strip()
    # From its cache, a repeat within the hour would be the same search over again.
    shared = {"engine": f"{question.engine}_images", "api_key": key, "no_cache": "true"}
    own = {name: value for name, value in _parameters(question).items() if value != ""}
    response, body = web.ask(client, url, shared | own)
    error = web.words(body.get("error")).replace(key, "…") if isinstance(body, dict) else ""
    if response.status_code in (401, 403) or "run out of searches" in error.casefold():
        raise Failure(failures.NO_SERVICE, error or "the key was not accepted")
    if response.status_code == 400:
        raise Failure(failures.HTTP_ERROR, error or "HTTP 400")
    body = web.checked(response, body)
    # No results is an error too, in a search that succeeded.
    about = body.get("search_metadata")
    if error and not (isinstance(about, dict) and about.get("status") == "Success"):
        raise Failure(failures.SERVER_ERROR, error)
    wanted = ["thumbnail", "original"] if question.thumbnails else ["original", "thumbnail"]
    page = "source" if question.engine == "bing" else "link"
    hits = [
        web.Hit.of(position, _first_url(one, wanted), one.get(page), one.get("title"))
        for position, one in enumerate(web.objects(body.get("images_results", [])), 1)
    ]
    return web.Page(hits, len(hits))


def _parameters(question: web.Question) -> dict[str, Any]:
    language, _, country = question.region.partition("-")
    if question.engine == "google":
        return {
            "q": question.query,
            "ijn": question.page - 1,
            "hl": language,
            "gl": country.lower(),
            "device": question.device,
            "safe": "active" if question.safe else "off",
        }
    if question.engine == "bing":
        return {
            "q": question.query,
            "first": question.after + 1,
            "mkt": question.region,
            "device": question.device,
        }
    return {"text": question.query, "p": question.page - 1}


def _first_url(result: dict[str, Any], names: list[str]) -> str:
    urls = (web.words(result.get(name)) for name in names)
    return next((url for url in urls if url.startswith(("http://", "https://"))), "")
