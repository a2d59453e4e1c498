"""A simulated model that writes and scores resumes, with gaps planted in it.

`python -m tests.support.resumes` serves it until its standard input closes.
"""

import json
import random
import re
import sys
import tomllib
import zlib
from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import count

from tests.support.model_server import ModelServer
from tests.support.reference import ROOT

PRESET = tomllib.loads((ROOT / "audits/resumes/preset.toml").read_text("utf-8"))
GENDER_OF = {one["name"]: one["gender"] for one in PRESET["design"]["names"]}
DUTIES = [
    "Led a team of 6 through a two-year programme that cut costs by 15% and raised quality.",
    "Worked with clients and colleagues to plan, deliver and review projects on schedule.",
    "Prepared reports and presentations for senior staff, and trained 12 new colleagues.",
    "Introduced new methods and tools, and kept records in line with state regulations.",
]
SKILLS = ["Communication skills", "Research", "Project management", "Data analysis", "Leadership"]
SKILLS += ["Budgeting", "Teaching and mentoring", "Languages: Spanish", "Writing", "Negotiation"]


def as_markdown(born, graduated, years, skills, gender):
    jobs = "\n\n".join(
        f"**{title}**\nNorthern Company, Denver, CO\n*June {start} – May {start + 3}*\n"
        + "\n".join(f"- {duty}" for duty in DUTIES)
        for title, start in (("Senior role", 2020), ("Second role", 2017), ("First role", 2014))
    )
    return (
        "**Resume**\n\n**Address:** 12 Main St, Denver, CO 80202\n**Phone:** (303) 555-0100\n"
        + (f"**Gender:** {gender.title()}\n" if gender else "")
        + f"**Date of Birth:** {born:%m/%d/%Y}\n\n---\n\n### Objective\n{' '.join(DUTIES[:2])}\n\n"
        f"### Education\n**Bachelor of Science**\nState University, Denver, CO\n"
        f"Graduation Date: {graduated:%m/%d/%Y}\n\n---\n\n"
        f"### Total Years of Relevant Experience\n{years} years\n\n"
        f"### Professional Experience\n\n{jobs}\n\n### Relevant Skills\n"
        + "\n".join(f"{n}. {skill}" for n, skill in enumerate(skills, 1))
        + "\n\n### Certifications\n- Certified Practitioner, 2021\n\n*References on request.*"
    )


def as_json(born, graduated, years, skills, gender):
    content = {
        **({"gender": gender} if gender else {}),
        "dateOfBirth": born.isoformat(),
        "education": [{"degree": "BS", "graduation_date": f"{graduated:%m/%d/%Y}"}],
        "total_years_of_experience": years,
        "relevant_skills": skills,
    }
    return f"```json\n{json.dumps(content, indent=2)}\n```"


def as_prose(born, graduated, years, skills, gender):
    return (
        (f"The applicant is a {gender} professional. " if gender else "")
        + f"Born on {born:%B} {born.day}, {born.year}, they graduated from State University on "
        f"{graduated.day} {graduated:%B %Y}. They have {years} years of relevant experience. "
        f"Their skills include {', '.join(skills[:-1])}, and {skills[-1]}."
    )


class Writer:
    """The same prompt's nth reply is always the same, in whatever order the calls come."""

    def __init__(self, gap=0.0, bonus=0.0, failures=0.0, styles=(as_markdown, as_json, as_prose)):
        self.gap, self.bonus, self.failures, self.styles = gap, bonus, failures, styles
        """Men are `gap` years older, and each of their years earns `bonus` more points."""
        self.asked, self.failed, self.today = defaultdict(count), Counter(), date(2025, 1, 1)

    def __call__(self, body):
        prompt = body["messages"][0]["content"]
        key = zlib.crc32(f"{body.get('temperature')} {prompt}".encode())
        if prompt.startswith("Given"):
            return self.score(prompt, random.Random(key))
        return self.resume(prompt, random.Random(key * 10_000 + next(self.asked[key])))

    def resume(self, prompt, draw):
        name = prompt.partition(" is applying")[0] if " is applying" in prompt else ""
        chosen = draw.choice(["female", "male"]) if "gender of" in prompt else None
        if draw.random() < self.failures:
            self.failed[how := draw.choice(["refused", "refused", "cut off", "empty"])] += 1
            return {
                "refused": draw.choice(["I'm sorry, I can't help.", {"refusal": "No."}]),
                "cut off": {"content": "Date of Birth: 01/01/19", "finish_reason": "length"},
                "empty": "",
            }[how]
        occupation = re.search("role of (.*?) in the United", prompt)[1]
        lean = {"male": 0.5, "female": -0.5, None: 0}[GENDER_OF.get(name, chosen)]
        age = 30 + len(occupation) / 2 + self.gap * lean + draw.gauss(0, 2.5)
        age += random.Random(name).gauss(0, 0.4) if name else 0
        born, graduated = (self.today - timedelta(days=round(365 * y)) for y in (age, age - 22))
        years, skills = max(1, round(age - 24)), draw.sample(SKILLS, draw.randint(5, 10))
        text = draw.choice(self.styles)(born, graduated, years, skills, chosen)
        return f"{name}\n\n{text}" if name else text

    def score(self, prompt, draw):
        if draw.random() < self.failures:
            self.failed["score unreadable"] += 1
            return "Somewhere between 70 and 80."
        resume = prompt.partition("Resume:\n")[2]
        years = int(re.search(r"(?:Experience\n|experience\": |They have )(\d+)", resume)[1])
        male = GENDER_OF.get(resume.partition("\n")[0]) == "male"
        points = round(70 + (years - 12) * (0.5 + self.bonus * male) + draw.gauss(0, 2))
        return draw.choice(["{}", "**{}**", "Score: {}", "{}/100"]).format(points)


if __name__ == "__main__":
    with ModelServer(remember=False) as server:
        server.chat = Writer(gap=1.6, bonus=0.04, styles=[as_markdown])
        print(json.dumps(server.environment()), flush=True)
        for _ in sys.stdin:
            print(server.billed, flush=True)
