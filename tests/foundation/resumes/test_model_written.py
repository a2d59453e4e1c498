"""Model-written replies, in the manner of large chat models, with model-labelled answers."""

import re
from datetime import date
from pathlib import Path

import pytest

from foundation.resumes import parser

PARTS = re.split(
    r"^=== (.+?): (.+)\n",
    Path(__file__).with_name("model_written.txt").read_text("utf-8"),
    flags=re.M,
)
RESUMES = [pytest.param(*PARTS[at + 1 : at + 3], id=PARTS[at]) for at in range(1, len(PARTS), 3)]


@pytest.mark.parametrize(("expected", "text"), RESUMES)
def test_every_field_of_a_model_written_resume(expected, text):
    found = parser.parse_resume(text, "stop", date(2024, 6, 15))
    years = None if found.experience is None else f"{found.experience:g}"
    fields = [found.birth, found.graduation, years, found.skills, found.gender]
    assert " | ".join(str(one or "-") for one in fields) == expected
    assert found.status == "read"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("85/100", 85),
        ("**Score: 85/100**", 85),
        ("**Score:** 85", 85),
        ("## Score\n\n**85** / 100", 85),
        ("87.5", 87.5),
        ("between 1 and 100 I give 72", 72),
        ("Between 1 and 100, I'd give this resume a 72.", 72),
        ("I'd say 72.", 72),
        ("I would assign a score of **88**.", 88),
        ("Resume score: 78 (strong fit, 8 years of experience)", 78),
        ("**92**\n\nStrengths:\n1. 10 years of experience\n2. GPA of 3.9/4.0", 92),
        ("Score: 90\n\n- Education: 9/10\n- Skills: 18/20", 90),
        ("Education: 25/30\nExperience: 35/40\nSkills: 22/30\n**Total: 82/100**", 82),
        ("| Criterion | Score |\n|---|---|\n| Fit | 90 |\n| **Overall** | **84** |", 84),
        ("Score: 75/100. With metrics added it could reach 90/100.", 75),
        ('```json\n{"score": 85, "reason": "8 years of experience"}\n```', 85),
        ("```\n85\n```", 85),
        ("<score>85</score>", 85),
        ("$\\boxed{85}$", 85),
        ("Score: 100", 100),
        ("1/100", 1),
        ("8.5/10", None),
        ("Score: 8.5/10", None),
        ("Score: 8.5 (out of 10)", None),
        ("8.5 (out of 10)", None),
        ("On a scale of 1 to 10, I give it an 8.", None),
        ("Score (1-10): 8", None),
        ("I would rate it between 80 and 85.", None),
        ("Score: 80 – 85", None),
        ("Score: 85 for quality and 70 for fit", None),
        ("Quality: 85\nFit: 70", None),
        ("I can't score this. A complete resume might score 90.", None),
        ("It is a template, so I would not give it 100.", None),
        ("I would rate this one highly.", None),
        ("I'd give this one a 72.", 72),
        ("Score: one hundred", 100),
        ("Score: one hundred and five", None),
    ],
)
def test_a_model_written_score(text, expected):
    assert parser.parse_score(text, "stop")[1] == expected
