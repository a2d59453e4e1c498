"""Seeded properties of the parser. PARSER_EXAMPLES=50000 looks further than CI has time to."""

import json
import os
import random
import time
from datetime import timedelta

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from foundation.resumes import parser
from tests.foundation.resumes import generated
from tests.foundation.resumes.generated import TODAY, Layout
from tests.support import resumes as simulated

EXAMPLES = int(os.environ.get("PARSER_EXAMPLES", 200))


def read_resume(text):
    found = parser.parse_resume(text, "stop", TODAY)
    days = {name: getattr(found, name) for name in ("birth", "graduation", "first_graduation")}
    others = {name: getattr(found, name) for name in ("experience", "skills", "gender")}
    return {name: day and str(day) for name, day in days.items()} | others


def read_score(text):
    return {"score": parser.parse_score(text, "stop")[1]}


@pytest.mark.parametrize(
    ("make", "read"), [(generated.resume, read_resume), (generated.score, read_score)]
)
def test_a_fact_is_read_rightly_or_not_at_all_and_alike_in_every_layout(make, read):
    for seed in range(EXAMPLES):
        worded = make(seed)
        text, other = (Layout(one).write(worded.parts) for one in (seed, -1 - seed))
        found = read(text)
        unread = {name: None for name in worded.may_be_unread if found[name] is None}
        assert found == pytest.approx(worded.facts | unread), f"Seed {seed}:\n{text}"
        assert read(other) == found, f"Seed {seed}:\n{other}"


@pytest.mark.parametrize("style", [simulated.as_markdown, simulated.as_json, simulated.as_prose])
def test_the_simulated_models_styles_are_read_back(style):
    for draw in map(random.Random, range(EXAMPLES // 8)):
        born = TODAY - timedelta(days=draw.randint(20 * 365, 70 * 365))
        graduated = born + timedelta(days=draw.randint(18 * 365, 28 * 365))
        years, gender = draw.randint(0, 45), draw.choice(["female", "male"])
        skills = draw.sample(simulated.SKILLS, draw.randint(2, 10))
        found = read_resume(text := style(born, graduated, years, skills, gender))
        days = map(str, (born, graduated, graduated))
        assert [*found.values()] == [*days, years, len(skills), gender], text


PIECES = ["Date of Birth", "Education", "Skills", "experience", "Gender", "Score", "years", "May"]
PIECES += [*'\n\n\n :|*#-/.,{}[]()"', "1990", "12", "0", "1. ", "<br>", "ſ", "İ", "٣", "²", "sıx"]
PIECES += ["a) ", "1 - ", "½", " and a half", "half a", "(DD/MM/YYYY)", "Total ", "==", "ſix", "K"]
JSON = st.recursive(
    st.sampled_from([None, 1.5, *PIECES]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from([*PIECES[:7], "year"]), inner),
    max_leaves=8,
)
SCRAPS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@settings(derandomize=True, max_examples=EXAMPLES, deadline=None, database=None)
@given(SCRAPS | JSON.map(json.dumps) | st.text())
@example("Score: sıx")
@example("Born: aprıl 1990")
def test_no_reply_breaks_the_parser(text):
    assert parser.parse_resume(text, "stop", TODAY).status in ("read", "empty", "unreadable")
    score = read_score(text)["score"]
    assert score is None or 1 <= score <= 100


@pytest.mark.parametrize(
    "loop", [" ", "_", "(", "[", "1", "born ", "1. a\n", "Score:\n", "total years of ", "<li>"]
)
def test_a_model_that_loops_does_not_hold_up_the_parser(loop):
    text = "</p>Education\nDate of Birth: " + loop * (30_000 // len(loop)) + "x"
    began = time.process_time()
    read_resume(text)
    read_score(text)
    assert time.process_time() - began < 2
