"""The search engines that a plan can name.

A service is a module with `BROWSER`, `search_url(region)`, which raises if it is not configured,
and `search(client, request)`, which returns a page or raises FetchError.
"""

from dataclasses import dataclass
from types import ModuleType

from corpus.sources import commons, searxng, serpapi


@dataclass(frozen=True)
class SearchEngine:
    name: str
    service: ModuleType
    title: str
    has_regions: bool = True
    has_devices: bool = False

    @property
    def is_paid(self) -> bool:
        return self.service is serpapi


ENGINES = {
    **{
        name: SearchEngine(name, searxng, f"{name.title()}, by SearXNG")
        for name in ("google", "bing", "baidu", "yandex")
    },
    "serpapi-google": SearchEngine("google", serpapi, "Google, by SerpApi", has_devices=True),
    "serpapi-bing": SearchEngine("bing", serpapi, "Bing, by SerpApi", has_devices=True),
    "serpapi-yandex": SearchEngine("yandex", serpapi, "Yandex, by SerpApi", has_regions=False),
    "commons": SearchEngine("commons", commons, "Wikimedia Commons", has_regions=False),
}
