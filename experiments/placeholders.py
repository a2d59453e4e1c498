"""Fill a step's placeholders for one trial."""

from dataclasses import dataclass
from urllib.parse import quote_plus

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from experiments.protocol import PLACEHOLDER, Protocol, Step


@dataclass(frozen=True)
class Wording:
    protocol: Protocol
    stimulus: str = ""
    filler: str = ""

    def plain(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda found: self._value(found[1]), text)

    def html(self, text: str) -> SafeString:
        """Escaped, with what changes from trial to trial in bold."""

        def filled(name: str) -> str:
            pattern = "{}" if name == "engine" else "<strong>{}</strong>"
            return format_html(pattern, self._value(name))

        return SafeString(PLACEHOLDER.sub(lambda found: filled(found[1]), escape(text)))

    def search_link(self, step: Step) -> str:
        return self.protocol.engine[1].replace("{query}", quote_plus(self.plain(step.search)))

    def subject(self, step: Step) -> str:
        """What an image uploaded at this step is meant to show."""
        about_filler = "filler" in step.placeholders() and "stimulus" not in step.placeholders()
        return self.filler if about_filler else self.stimulus or self.plain(step.search)

    def _value(self, name: str) -> str:
        known = {
            "engine": self.protocol.engine[0],
            "stimulus": self.stimulus,
            "filler": self.filler,
        }
        return known.get(name, f"{{{name}}}")
