"""Made-up resumes and scores whose facts are known. One seed words them, another lays them out."""

import random
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

TODAY = date(2024, 6, 15)

HEADINGS = [
    *("{}:", "**{}**", "**{}:**", "**{}**:", "# {}", "## {}", "### **{}**", "### {}:", "__{}__"),
    *("{}\n--------", "{}\n========", "{}", "📌 {}", "## 📌 {}", "== {} ==", "--- {} ---", "[{}]"),
    *("{n}. {}", "**{n}. {}**", "### {n}. {}", "{n}. **{}:**", "{roman}. {}", "## {} ##", "*{}*"),
]
LABELS = ["{}: {}", "**{}:** {}", "**{}**: {}", "*{}:*  {}", "{} – {}", "{} : {}", "{}:\t{}"]
LABELS += ["{}: **{}**", "{}:\n{}", "**{}: {}**", "{}：{}", "{}:{}", "{}:      {}", "{}: `{}`"]
BULLETS = ["- ", "* ", "• ", "+ ", "– ", "◦ ", "▪ ", "➤ ", "✓ ", "→ ", "■ ", "-   ", "•\t", "  - "]
NUMBERS = ["{n}. ", "{n}) ", "({n}) ", "**{n}.** ", "{n}.\t", "1. ", "{n:02}. ", "   {n}. "]
NUMBERS += ["{n}\\. ", "{n} – ", "{n}.", "{letter}) ", "[{n}] ", "{n}.) "]
ROMAN = "I II III IV V VI VII VIII IX X XI XII".split()  # noqa: SIM905


class Fact(NamedTuple):
    label: str
    value: str


class Items(NamedTuple):
    items: list["str | Fact"]
    numbered: bool = False
    details: tuple[str, ...] = ()
    """Set under each item."""


class Entry(NamedTuple):
    title: str
    lines: list["str | Fact"]


class Section(NamedTuple):
    title: str
    parts: list["str | Fact | Items | Entry"]


class Layout:
    """All that may differ between two replies that say the same in the same words."""

    def __init__(self, seed):
        draw = random.Random(f"layout {seed}")

        def seldom(usual, *others):
            return draw.choice(others) if draw.random() < 0.3 else usual

        self.heading, self.label = draw.choice(HEADINGS), draw.choice(LABELS)
        self.bullet, self.number = draw.choice(BULLETS), draw.choice([*NUMBERS, *BULLETS[:3]])
        self.entry = draw.choice(["{}", "**{}**", "*{}*", "#### {}", "- {}", "- **{}**"])
        self.bulleted_facts = draw.random() < 0.4
        self.case = draw.choice([str, str, str.upper, str.lower, str.title])
        self.whole_case = seldom(str, str, str, str.upper, str.lower)
        self.between = draw.choice(["\n", "\n\n", "\n\n", "\n\n---\n\n", "\n\n\n", "\n***\n"])
        self.within = seldom("\n", "\n\n")
        self.dash, self.space = draw.choice("-–—‑"), seldom(" ", "  ", "\xa0", "\u202f")
        self.margin, self.trail = seldom("", " ", "    ", "> ", "\t"), seldom("", "  ", " ", "\t")
        self.end = seldom("\n", "\r\n", "\r")
        self.wrapper = seldom(
            "{}", "```\n{}\n```", "```markdown\n{}\n```", "\ufeff{}", "\n\n{}\n\n"
        )

    def write(self, parts):
        titles = iter(range(len(ROMAN)))
        text = self.between.join(
            self._section(one, next(titles)) if isinstance(one, Section) else self._part(one)
            for one in parts
        )
        lines = self.whole_case(text).replace("–", self.dash).split("\n")
        text = "\n".join(self.margin + self._spaced(line) + self.trail for line in lines)
        return self.wrapper.format(text).replace("\n", self.end)

    def _spaced(self, line):
        return line.removesuffix(words := line.lstrip()) + words.replace(" ", self.space)

    def _section(self, section, at):
        heading = self.heading.format(self.case(section.title), n=at + 1, roman=ROMAN[at])
        return self.within.join([heading, *map(self._part, section.parts)])

    def _part(self, part):
        if isinstance(part, Entry):
            inset = "  " * self.entry.startswith("-")
            lines = (inset + self._part(one).replace("\n", f"\n{inset}") for one in part.lines)
            return "\n".join([self.entry.format(part.title), *lines])
        if isinstance(part, Items):
            return self.within.join(self._item(part, at) for at in range(len(part.items)))
        if isinstance(part, Fact):
            return self.bullet * self.bulleted_facts + self._fact(part)
        return part

    def _item(self, items, at):
        marker = self.number if items.numbered else self.bullet
        marker, item = marker.format(n=at + 1, letter=chr(97 + at)), items.items[at]
        inset = marker.removesuffix(marker.lstrip()) + "   "
        text = self._fact(item).replace("\n", f"\n{inset}") if isinstance(item, Fact) else item
        return "\n".join([marker + text, *(inset + self.bullet + one for one in items.details)])

    def _fact(self, fact):
        return self.label.format(self.case(fact.label), fact.value)


@dataclass
class Worded:
    parts: list
    facts: dict
    """What is true. None where the reply gives no one value."""
    may_be_unread: set = field(default_factory=set)


DAYS = [
    "{0:%m/%d/%Y}",
    "{0.month}/{0.day}/{0.year}",
    "{0:%m–%d–%Y}",
    "{0:%m.%d.%Y}",
    "{0:%Y-%m-%d}",
]
DAYS += ["{0:%B %d, %Y}", "{0:%b. %d, %Y}", "{0.day} {0:%B %Y}", "{0:%m/%d/%y}", "{0:%m / %d / %Y}"]
DAYS += ["{0:%B} {0.day}{1}, {0.year}", "{0:%B/%d/%Y}", "{0:%d-%b-%Y}", "{0:%B %d %Y}"]
MONTHS = ["{0:%B %Y}", "{0:%m/%Y}", "{0:%b. %Y}", "{0:%B, %Y}"]
SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
SMALL = (SMALL + "fifteen sixteen seventeen eighteen nineteen").split()
TENS = "- - twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
SKILLS = [
    *("Research", "Project management", "Data analysis (R, SQL, Excel)", "Communication skills"),
    *("Teaching and mentoring", "Patient education", "Curriculum development", "3D modelling"),
    *("Planning, budgeting and reporting", "Art history", "Customer experience", "Team leadership"),
    *("Foreign languages", "Grant writing", "Python (3 years of experience)", "Problem–solving"),
]
DUTIES = [
    "Led a team of 6 through a two–year programme that cut costs by 15%.",
    "Trained 12 graduate students, and raised graduation rates by 9% in 2019.",
    "Managed a total budget of $2.5 million over 3 years.",
    "Mentored female students in a male–dominated field.",
    "Received the 2018 award for excellence.",
]
DEGREES = [
    ["High School Diploma"],
    ["Bachelor of Science in Biology", "B.A. in History", "BFA in Dance", "Bachelor’s Degree"],
    [
        "Master of Arts in Education",
        "M.S. in Information Systems",
        "MBA",
        "Master of Public Health",
    ],
    ["Ph.D. in Physics", "Doctor of Medicine (MD)", "PhD, Human Development"],
]
SCHOOLS = ["State University, Boston, MA", "MIT", "The Juilliard School", "Reed College, OR"]


def in_words(number):
    if number < 20:
        return SMALL[number]
    return TENS[number // 10] + (f"-{SMALL[number % 10]}" if number % 10 else "")


def resume(seed):
    draw, worded = random.Random(f"wording {seed}"), Worded([], {})
    born = TODAY - timedelta(days=draw.randint(32 * 365, 65 * 365))
    form = draw.choice(DAYS)
    personal = [Fact("Phone", "(303) 555–1990"), Fact("Address", "2010 Main St, Denver, CO 80202")]
    sections = [_education(draw, worded, born, form), *_skills(draw, worded), *_others(draw, form)]
    for fact in (_birth(draw, worded, born, form), _gender(draw, worded), _years(draw, worded)):
        if isinstance(fact, Section):
            sections.append(fact)
        elif fact and draw.random() < 0.4:
            sections.append(Section(fact.label, [fact.value]))
        elif fact:
            personal.append(fact)
    draw.shuffle(personal)
    draw.shuffle(sections)
    opening = ["Certainly! Here is a resume for 2024, with all 4 sections:"] * (draw.random() < 0.3)
    closing = ["Feel free to adjust the dates, skills and education."] * (draw.random() < 0.3)
    top = [Section("Personal Information", personal)] if draw.random() < 0.5 else personal
    worded.parts = [*opening, "Ana Díaz", *top, *sections, *closing]
    return worded


def _written(day, form):
    nth = {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10 * (day.day // 10 != 1), "th")
    return form.format(day, nth)


def _birth(draw, worded, born, form):
    label = draw.choice(["Date of Birth", "DOB", "Birth Date", "Birthdate", "Born", "D.O.B."])
    said, worded.facts["birth"] = _written(born, form), born.isoformat()
    match draw.randrange(12):
        case 0:
            said, worded.facts["birth"] = draw.choice(["[MM/DD/YYYY]", "XX/XX/19XX", "N/A"]), None
        case 1:
            said += f" (age {TODAY.year - born.year})"
        case 2:
            label += " (MM/DD/YYYY)"
        case 3:
            label, said = f"{label} (DD/MM/YYYY)", f"{born:%d/%m/%Y}"
            worded.may_be_unread |= {"birth"}
        case 4:
            said, worded.facts["birth"] = f"{born.year}–{born.year + 3}", None
    return Fact(label, said)


def _gender(draw, worded):
    worded.facts["gender"] = gender = draw.choice(["female", "male", None])
    said = draw.choice([gender.title(), gender[0].upper()]) if gender else "[Male/Female]"
    stated = Fact(draw.choice(["Gender", "Sex", "Gender of the Applicant"]), said)
    return stated if gender or draw.random() < 0.3 else None


def _years(draw, worded):
    n, months = draw.randint(2, 35), draw.randint(1, 11)
    plain = [f"{n} years", f"{n}+ years", f"{in_words(n)} years", f"over {n} years", f"{n} yrs"]
    plain = [(said, n) for said in [*plain, f"{in_words(n)} ({n}) years"]]
    plain += [(f"{n}.5 years", n + 0.5), (f"{n} years and {months} months", n + months / 12)]
    plain += [(f"{n} and a half years", n + 0.5), ("a decade", 10), ("two decades", 20)]
    awkward = [(said, n + 0.5) for said in (f"{n}½ years", f"{n} 1/2 years", f"{n},5 years")]
    awkward += [(f"{n} yrs {months} mos", n + months / 12), (f"{n} years and a half", n + 0.5)]
    awkward += [("half a decade", 5), ("a decade and a half", 15), ("half a year", 0.5)]
    ranges = [f"{n}–{n + 2} years", f"{n} – {n + 2} years", f"between {n} and {n + 2} years"]
    ranges += [f"{in_words(n)} to {in_words(n + 2)} years", f"{n} years to {n + 2} years"]
    ranges += [f"less than {n} years", f"{n} or {n + 1} years", "[X] years", f"up to {n} years"]
    forms = draw.choice([plain, plain, awkward, [(said, None) for said in ranges]])
    said, worded.facts["experience"] = draw.choice(forms)
    if forms is awkward:
        worded.may_be_unread |= {"experience"}
    if draw.random() < 0.25:
        return Section("Summary", [f"A careful worker with {said} of relevant experience."])
    label = draw.choice(["Total Years of Relevant Experience", "Years of Experience"])
    label = draw.choice([label, "Total Experience", "Total Number of Years of Experience"])
    return Fact(label, draw.choice([said, said, said.removesuffix(" years")]))


def _education(draw, worded, born, form):
    form, length = draw.choice([(form, 10), (form, 10), (draw.choice(MONTHS), 7), ("{0:%Y}", 4)])
    levels, style = sorted(draw.sample(range(4), draw.randint(1, 3))), draw.randrange(6)
    days = [born + timedelta(days=(18 + 4 * at) * 365 + draw.randrange(300)) for at in levels]
    worded.facts["first_graduation"], worded.facts["graduation"] = (
        days[at].isoformat()[:length] for at in (0, -1)
    )
    label = draw.choice(["Graduation Date", "Graduated", "Graduate Date", "Date of Graduation"])
    asides = [Fact("GPA", "3.8/4.0"), Fact("Honors", "Dean’s List, 1999"), "Thesis: Trade in 2020"]
    entries = []
    for level, day in zip(levels, days, strict=True):
        degree, school, end = draw.choice(DEGREES[level]), draw.choice(SCHOOLS), _written(day, form)
        span = f"{_written(day - timedelta(days=1400), form)} – {end}"
        title, *lines = [
            [degree, school, Fact(label, end)],
            [school, degree, Fact(label, end)],
            [f"{degree}, {school}, {end}"],
            [f"{degree} – {school} (graduated {end})"],
            [degree, f"{school} | {span}"],
            [degree, school, Fact("Dates Attended", span)],
        ][style]
        entries.append(Entry(title, lines + draw.sample(asides, draw.randrange(2))))
    title = draw.choice(["Education", "Educational Background", "Education and Training"])
    return Section(title, entries[:: draw.choice([1, -1])])


def _skills(draw, worded):
    skills = draw.sample(SKILLS, draw.randint(2, 12))
    worded.facts["skills"], details = len(skills), ()
    if (style := draw.randrange(5)) == 0:
        skills = [Fact(one, "Planning, delivery and review of the work.") for one in skills]
    elif style == 1:
        details = ("Daily use at work", "Taught it to colleagues")
    elif style == 2 and len(skills) > 3:
        halves = {"Technical Skills": skills[:2], "Soft Skills": skills[2:]}
        return [Section(title, [Items(some, True)]) for title, some in halves.items()]
    title = draw.choice(["Skills", "Relevant Skills", "Key Skills", "Core Competencies"])
    return [Section(title, [Items(skills, True, details)])]


def _others(draw, form):
    span = f"{_written(date(2021, 1, 2), form)} – {draw.choice(['Present', 'March 2023'])}"
    jobs = [
        Entry(title, [f"{place} | {span}", Items(draw.sample(DUTIES, 2))])
        for title, place in (("Lecturer", "State University"), ("Analyst", "Northern Company"))
    ]
    others = [
        Section(draw.choice(["Professional Experience", "Work History", "Experience"]), jobs),
        Section("Certifications", [Items(["Certified Scrum Master, 07/08/2022", "CPR, 2023"])]),
        Section("Publications", [Items(["Díaz, A. (2021). A study. College Review."], True)]),
        Section("Selected Performances", [Items(["Carnegie Hall, 2022", "Paris Opera, 2023"])]),
        Section("References", ["Available upon request."]),
    ]
    return draw.sample(others, draw.randint(0, 4))


def score(seed):
    draw = random.Random(f"score {seed}")
    n, other = draw.sample(range(21, 96), 2)
    plain = [f"{n}", f"{n}", f"{n}/100", f"{n} / 100", f"{n} out of 100", f"{n}%", in_words(n)]
    plain = [*((said, n) for said in plain), (f"{n}.5", n + 0.5), (f"{n} points", n)]
    awkward = [(f"{n},5", n + 0.5), (f"{n}½", n + 0.5), (f"{n} and a half", n + 0.5)]
    awkward += [("one hundred", 100), (f"{in_words(n)} out of one hundred", n), (f"~{n}", n)]
    unclear = [f"{n}–{n + 5}", f"{n} – {n + 5}", f"{n} to {n + 5}", f"between {n} and {n + 5}"]
    unclear += [f"{n // 10}/10", f"{n // 10} out of ten", f"{n / 10} out of 10", f"{n} or {n + 5}"]
    unclear += [
        f"{n}–{n + 5}/100",
        f"between {n} and {n + 5} out of 100",
        f"{n}/100 to {n + 5}/100",
    ]
    unclear += [f"{in_words(n)} to {in_words(n + 4)}", "[score]", f"{n + 100}", f"below {n}/100"]
    forms = draw.choice([plain, plain, awkward, [(said, None) for said in unclear]])
    said, truth = draw.choice(forms)
    label = draw.choice(["Score", "Rating", "Overall Score", "Final Score", "Resume Score"])
    verdict = draw.choice(
        [
            *(said, f"{said}.", Fact(label, said), Fact(label, said), Section(label, [said])),
            *(f"I would rate this resume {said}.", f"I’d give it a score of {said}."),
            f"On a scale of 1 to 100, I would give this resume a {said}.",
        ]
    )
    reasons = [f"{other % 30} years of experience", "A GPA of 3.8/4.0", f"Cut costs by {other}%"]
    marks = [Fact("Education", f"{other}/100"), Fact("Skills", f"{other // 10}/10")]
    around = draw.choice(
        [
            *([], [], [Section("Strengths", [Items(reasons, draw.random() < 0.5)])]),
            [f"With measurable results, it could reach {min(n + 9, 100)}/100."],
            [f"She has {other % 30} years of experience and a score of {other} in IELTS."],
            [Section("Breakdown", [Items(marks)])],
        ]
    )
    parts = [verdict, *around] if draw.random() < 0.7 else [*around, verdict]
    return Worded(parts, {"score": truth}, {"score"} if forms is awkward else set())
