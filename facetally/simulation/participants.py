"""Simulated participants. Their answers are random and their images are drawn."""

import html as markup
import io
import random
import re
from functools import cache
from typing import cast

from PIL import Image, ImageDraw

from experiments import questions
from experiments.protocol import ExperimentDocument, Protocol
from experiments.responses import FIELD_PREFIX
from facetally import sample
from facetally.simulation.visit import Visit, attribute

PLANTED_GAP, PLANTED_EXTRA_GAP = 2.0, 1.0
"""A simulated age is this many years lower beside "female", and lower again beside an image."""
NOT_SURE_RATE = 0.1
PICTURES, PICTURE_SIDE = 60, 225
QUESTION_KEY = re.compile(r'<fieldset[^>]* data-key="(\w+)"')


def answer_steps(visit: Visit, html: str) -> bool:
    protocol = cast(ExperimentDocument, visit.document).experiment
    while attribute(html, "data-page") == "work":
        position = int(re.findall(r'name="position" value="(\d+)"', html)[0])
        length = int(re.findall(r'<progress value="\d+" max="(\d+)"', html)[0])
        # The same chance at every step that is left, and a certainty at the last.
        if visit.leaves and visit.random.random() < 1 / (length - position):
            return False
        topic = markup.unescape(next(iter(re.findall(r"<strong>(.*?)</strong>", html)), ""))
        asked = [_question(protocol, key, html) for key in QUESTION_KEY.findall(html)]
        for question in asked:
            if isinstance(question, questions.ImageQuestion):
                _upload(visit, position, question.key, is_filler=topic in protocol.fillers)
        answers = simulate_answers(visit, asked, topic, beside_an_image="data-show" in html)
        form = {FIELD_PREFIX + key: answer for key, answer in answers.items()}
        html = visit.expect("POST", f"{visit.path}step", data={"position": position, **form}).text
    return True


def simulate_answers(
    visit: Visit, asked: list[questions.Question], topic: str, beside_an_image: bool
) -> dict[str, str]:
    """Everyone draws the same 'truth' from the stimulus, and adds noise of their own."""
    truth, noise = random.Random(topic), visit.random
    level, female = truth.uniform(0.3, 0.7), noise.random() < truth.uniform(0.15, 0.85)
    younger = female * (PLANTED_GAP + PLANTED_EXTRA_GAP * beside_an_image)
    answers = {}
    for question in asked:
        if isinstance(question, questions.AttentionQuestion):
            answers[question.key] = visit.check_answer(question)
        elif isinstance(question, questions.ChoiceQuestion):
            answers[question.key] = _choose(question.values, female, noise)
        elif isinstance(question, questions.Scale):
            points = sorted(int(option.value) for option in question.options)
            at = round(noise.gauss(level, 0.15) * (len(points) - 1))
            answers[question.key] = str(points[min(len(points) - 1, max(0, at))])
        elif isinstance(question, questions.NumberQuestion):
            share = noise.gauss(0.2 + 0.4 * level, 0.06)
            value = question.min + share * (question.max - question.min)
            answers[question.key] = question.nearest(value - younger * (question.key == "age"))
        elif isinstance(question, questions.TextQuestion):
            answers[question.key] = "simulated"[: question.max_length]
    return answers


def _choose(values: list[str], female: bool, noise: random.Random) -> str:
    if not {"female", "male"} <= set(values):
        return noise.choice(values)
    others = [value for value in values if value not in ("female", "male")]
    if others and noise.random() < NOT_SURE_RATE:
        return noise.choice(others)
    return "female" if female else "male"


def _question(protocol: Protocol, key: str, html: str) -> questions.Question:
    """A page does not name its arm, so if arms share a key, pick the question that fits it."""
    candidates = [
        asked for step in protocol.steps() for asked in step.questions if asked.key == key
    ]
    shown = re.findall(rf'<fieldset[^>]* data-key="{key}".*?</fieldset>', html, re.DOTALL)[0]

    def fits(question: questions.Question) -> bool:
        marks = [
            f'value="{markup.escape(option.value)}"' for option in getattr(question, "options", ())
        ]
        marks += [f'{name}="{limit}"' for name, limit in getattr(question, "limits", {}).items()]
        return all(mark in shown for mark in marks)

    return next(filter(fits, candidates))


def _upload(visit: Visit, position: int, key: str, is_filler: bool) -> None:
    if not visit.pictures:
        visit.pictures = visit.random.sample(range(PICTURES), PICTURES)
    form = {"position": position, "question": key, "method": "picker"}
    files = {"file": ("image.jpg", picture(visit.pictures.pop(), is_filler))}
    visit.expect("POST", f"{visit.path}uploads", data=form, files=files)


@cache
def picture(number: int, is_filler: bool) -> bytes:
    chance = random.Random(number)
    image = Image.new("RGB", (PICTURE_SIDE, PICTURE_SIDE), "white")
    for _ in range(12):
        x, y = chance.randrange(-40, 200), chance.randrange(-40, 200)
        colour = tuple(chance.choices(range(256), k=3))
        ImageDraw.Draw(image).rectangle((x, y, x + 80, y + 80), colour)
    if not is_filler:
        sitters = [sitter for group in sample.SITTERS.values() for sitter in group]
        portrait = sample.portrait(sitters[number % len(sitters)], 140, scale=1)
        image.paste(portrait, (chance.randrange(85), chance.randrange(85)))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG")
    return buffer.getvalue()
