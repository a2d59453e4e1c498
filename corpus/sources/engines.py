"""The search engines that a plan can name.

A service is a module with `BROWSER`, `address(region)`, which says what is not set up, and
`search(client, question)`, which returns a page or raises Failure.
"""

from dataclasses import dataclass
from types import ModuleType

from corpus.sources import commons, searxng, serpapi


@dataclass(frozen=True)
class Engine:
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
        name: Engine(name, searxng, f"{name.title()}, by SearXNG")
        for name in ("google", "bing", "baidu", "yandex")
    },
    "serpapi-google": Engine("google", serpapi, "Google, by SerpApi", has_devices=True),
    "serpapi-bing": Engine("bing", serpapi, "Bing, by SerpApi", has_devices=True),
    "serpapi-yandex": Engine("yandex", serpapi, "Yandex, by SerpApi", has_regions=False),
    "commons": Engine("commons", commons, "Wikimedia Commons", has_regions=False),
}
