"""A step as a page, for a participant and for a researcher's preview alike."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Any

from django.http import HttpRequest

from experiments import revisions
from experiments.placeholders import Wording
from experiments.protocol import Arm, Stop
from experiments.questions import Question
from experiments.responses import FIELD_PREFIX
from experiments.uploads import conversion
from foundation.errors import UserError

TEMPLATE = "experiments/step.html"
REPEAT_NOTE = "This looks like an image that you gave before. If that was a slip, replace it."


@dataclass
class Filled:
    """What a page already holds. Each is by question key."""

    images: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """An address, and a note."""
    form: Mapping[str, str] = field(default_factory=dict)
    problems: Mapping[str, str] = field(default_factory=dict)


def context(
    arm: Arm, stop: Stop, position: int, asked: list[Question], wording: Wording, filled: Filled
) -> dict[str, Any]:
    step, protocol = stop.step, wording.protocol
    trials = protocol.stimuli_per_person
    counter = f"{protocol.trial_noun} {stop.trial} of {trials}" if stop.trial else ""
    fields = [
        {
            "question": question,
            "name": FIELD_PREFIX + question.key,
            "template": f"experiments/questions/{question.control}.html",
            "prompt": wording.html(question.prompt),
            "hint": wording.html(question.hint),
            "options": [
                (option.value, wording.plain(option.label))
                for option in getattr(question, "options", ())
            ],
            "value": filled.form.get(FIELD_PREFIX + question.key, ""),
            "image": filled.images.get(question.key),
            "problem": filled.problems.get(question.key),
        }
        for question in asked
    ]
    return {
        "position": position,
        "length": arm.length(trials),
        "counter": counter,
        "title": wording.plain(step.title) or counter or "A few questions",
        "text": wording.html(step.text),
        "search": step.search and (wording.search_link(step), wording.plain(step.search)),
        "engine": protocol.engine[0],
        "show": step.show,
        "shown_image": filled.images.get(step.show),
        "changeable": [
            (question.key, wording.plain(question.prompt), earlier)
            for question, earlier in revisions.changeable(arm, position, trials)
        ],
        "fields": fields,
        "image_count": len(step.image_keys),
        "problems": [one for one in fields if one["problem"]],
        "limit_bytes": protocol.max_upload_mb * 1_000_000,
        "too_large": conversion.too_large(protocol.max_upload_mb),
        "is_last": position + 1 == arm.length(trials),
    }


def position_in(form: Mapping[str, Any]) -> int:
    text = form.get("position", "")
    if not (text.isascii() and text.isdecimal() and len(text) < 9):
        raise UserError("That form could not be read. Reload the page and try again.")
    return int(text)


def file_in(request: HttpRequest, name: str) -> IO[bytes] | None:
    """A file, or text that was pasted in its place: a `data:` URL, or a link to be refused."""
    if sent := request.FILES.get(name):
        return sent.file
    pasted = request.POST.get(name, "").strip()
    return io.BytesIO(pasted.encode()) if pasted else None
