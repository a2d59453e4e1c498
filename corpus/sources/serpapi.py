"""SerpApi, a paid service that searches Google, Bing and Yandex."""

import os
from typing import Any

import httpx
from django.conf import settings

from corpus.sources import failures, search_client
from corpus.sources.failures import FetchError
from corpus.sources.search_client import ResultPage, SearchRequest, SearchResult, clean_text
from foundation.errors import UserError

BROWSER = "serpapi"
KEY = "FACETALLY_SERPAPI_KEY"


def search_url(region: str) -> str:
    if not os.environ.get(KEY, "").strip():
        raise UserError(f"SerpApi needs your key in {KEY}.")
    base = search_client.service_url(settings.SERPAPI_URL, "https://serpapi.com", "SerpApi")
    return f"{base}/search.json"


def search(client: httpx.Client, request: SearchRequest) -> ResultPage:
    url, key = search_url(request.region), os.environ[KEY].strip()
    # Without no_cache, a repeat within the hour would return the cached results.
    shared = {"engine": f"{request.engine}_images", "api_key": key, "no_cache": "true"}
    specific = {name: value for name, value in _parameters(request).items() if value != ""}
    response, body = search_client.get_json(client, url, shared | specific)
    error = clean_text(body.get("error")).replace(key, "…") if isinstance(body, dict) else ""
    if response.status_code in (401, 403) or "run out of searches" in error.casefold():
        raise FetchError(failures.NO_SERVICE, error or "the key was not accepted")
    if response.status_code == 400:
        raise FetchError(failures.HTTP_ERROR, error or "HTTP 400")
    body = search_client.require_json_object(response, body)
    # No results is an error too, in a search that succeeded.
    meta = body.get("search_metadata")
    if error and not (isinstance(meta, dict) and meta.get("status") == "Success"):
        raise FetchError(failures.SERVER_ERROR, error)
    url_keys = ["thumbnail", "original"] if request.thumbnails else ["original", "thumbnail"]
    page = "source" if request.engine == "bing" else "link"
    results = search_client.require_results(body.get("images_results", []))
    hits = [
        SearchResult.from_json(position, _first_url(hit, url_keys), hit.get(page), hit.get("title"))
        for position, hit in enumerate(results, 1)
    ]
    return ResultPage(hits)


def _parameters(request: SearchRequest) -> dict[str, Any]:
    language, _, country = request.region.partition("-")
    if request.engine == "google":
        return {
            "q": request.query,
            "ijn": request.page - 1,
            "hl": language,
            "gl": country.lower(),
            "device": request.device,
            "safe": "active" if request.safe else "off",
        }
    if request.engine == "bing":
        return {
            "q": request.query,
            "first": request.after + 1,
            "mkt": request.region,
            "device": request.device,
        }
    return {"text": request.query, "p": request.page - 1}


def _first_url(result: dict[str, Any], names: list[str]) -> str:
    urls = (clean_text(result.get(name)) for name in names)
    return next((url for url in urls if url.startswith(("http://", "https://"))), "")
