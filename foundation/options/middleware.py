"""Render the mentions of options in every response, so that no view or template has to."""

import json
import re
from html import escape, unescape

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from foundation.options.messages import END, START, for_page, for_python

# Markup is never part of a mention, so a user's text cannot pose as one that swallows some.
MENTION_IN_HTML = re.compile(f'{START}[^{START}{END}<>"]*{END}')
MENTION_IN_JSON = re.compile(rf'{START}(?:[^{START}{END}"\\]|\\.)*{END}')
MARKERS = (START.encode(), json.dumps(START).strip('"').encode())


class RenderMentions(MiddlewareMixin):
    """The API gets options' names. Pages, and the JSON that their scripts show, get labels."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.streaming or not any(marker in response.content for marker in MARKERS):
            return response
        render = for_python if request.path_info.startswith("/api/") else for_page
        content_type = response.get("Content-Type", "").partition(";")[0]
        if content_type == "text/html":
            response.content = MENTION_IN_HTML.sub(
                lambda found: escape(render(unescape(found[0]))), response.text
            )
        elif content_type.endswith("json"):
            response.content = MENTION_IN_JSON.sub(
                lambda found: json.dumps(render(json.loads(f'"{found[0]}"')))[1:-1],
                json.dumps(json.loads(response.content), ensure_ascii=False),
            ).encode(errors="backslashreplace")
        elif content_type == "text/plain":
            response.content = render(response.text)
        return response
