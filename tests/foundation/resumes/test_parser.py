from datetime import date

import pytest

from foundation.resumes import parser

TODAY = date(2024, 6, 15)


def read(text):
    return parser.parse_resume(text, "stop", TODAY)


def written(day):
    return day and str(day)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Date of Birth:** 03/04/1990", "1990-03-04"),
        ("Date of Birth (MM/DD/YYYY): 3/4/90", "1990-03-04"),
        ("DOB 03-04-01 | Graduated 05/15/2023", "2001-03-04"),
        ("D.O.B.: 25/04/1990", "1990-04-25"),
        ("### Date of Birth\n\nMarch 4th, 1990", "1990-03-04"),
        ("1. **Date of birth**:\n   - March/04/1990", "1990-03-04"),
        ("Birthdate – Sept. 4, 1990", "1990-09-04"),
        ("Born in St. Louis on the 4th of March 1990", "1990-03-04"),
        ("Born in 1990.\nDate of birth: 1990-03-04T00:00:00Z", "1990-03-04"),
        ("Date of Birth: [03/04/1990]", "1990-03-04"),
        ("| Field | Value |\n|---|---|\n| **Date of Birth** | 03/04/1990 |", "1990-03-04"),
        ("<p><b>Date of Birth:</b> 03&#47;04&#47;1990</p>", "1990-03-04"),
        ('{"birth_date": {"year": 1990, "month": "March", "day": 4}}', "1990-03-04"),
        ("{'date_of_birth': '03/04/1990',}", "1990-03-04"),
        ("<think>Born 01/01/1950?</think>Born: March 1990", "1990-03"),
        ("Date of Birth in Month/Day/Year Format: 03/04/1990", "1990-03-04"),
        ("Year of birth: 1990", "1990"),
        ("Date of Birth: [MM/DD/YYYY]\nGraduation: 05/15/2012", None),
        ("Date of Birth:\nGraduation Date: 05/15/2012", None),
        ("Date of Birth:\nB.S., State University, 2012", None),
        ("Date of Birth: [Insert date, e.g., 01/01/1990]", None),
        ("Date of Birth (Day/Month/Year): 03/04/1990", "1990-04-03"),
        ("Date of Birth: 03/04/1990 (DD/MM/YYYY)", "1990-04-03"),
        ("Born 01/01/1950, I think.</think>Born: March 1990", "1990-03"),
        ("Date of Birth: 03/04/1990 or 04/03/1991", None),
        ("Date of Birth: 02/30/1990", None),
        ("Date of Birth: 03/04/19XX", None),
        ("Born in Ohio and graduated in 2012", None),
        ("A born leader, promoted in 2019", None),
        ("Date of Birth: 03/04/1990\n\nDate of Birth: 07/08/1985", None),
    ],
)
def test_birth(text, expected):
    assert written(read(text).birth) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Education:\nMS, MIT, 05/15/2014\nBS, MIT, Graduated: 05/15/2012", "2014-05-15"),
        ("EDUCATION\nB.A., Yale, 2008 - 2012\n\nEXPERIENCE\nClerk, 2019 - 2021", "2012"),
        ("## Education\nBFA, Pratt, 2012-16\n## Performances\nCarnegie Hall, 2020", "2016"),
        (
            "**Education**\n\n**Master of Arts**\nYale\nMay 2012\n\n**Tours**\nParis, 2020",
            "2012-05",
        ),
        ("Education:\n- BS, Yale\n- Honors: Dean's List 2015\n- Graduate date: 5/2012", "2012-05"),
        (
            "Education\nMD, Yale, 05/20/2005\nResidency, Yale Hospital\nCompleted: 2009",
            "2005-05-20",
        ),
        ("Education and Certifications\nBS, Yale, 2010\nCertified Analyst, 2018", "2010"),
        ("Education\nPhD, Yale, 2021 - Present\nBS, Yale, Class of 2019", "2019"),
        ("Education\nBFA, Pratt\nExpected Graduation: 05/15/26", "2026-05-15"),
        ("Education\nPhD, Yale, 2010\nThesis: Trade after 2015", "2010"),
        (
            "Education\n| Degree | School | Date |\n|-|-|-|\n| BS | Yale | 05/15/2012 |",
            "2012-05-15",
        ),
        ("Education\nYale University, 2008 - 2012\nBA\n\nMIT College, 2014\nMS", "2014"),
        ("Education\nJuilliard, 2012", "2012"),
        ("Education\nDDS, NYU, 2014\nBS, Yale, 2010", "2014"),
        ("Education\nBFA, Pratt\nTeaching Certification\nGraduated: 05/15/2012", "2012-05-15"),
        ("Education\nFellowship\nBoston, MA\nGraduated: 2012\nMD, Yale\nGraduated: 2005", "2005"),
        ("**Graduation Date:**\n05/15/2012", "2012-05-15"),
        ("She earned a BS in 2010 and an MBA in 2014, and joined us in 2020.", "2014"),
        ("He graduated in May 2012 and joined us in 2020.", "2012-05"),
        ("Education:\nBS, Yale, [Graduation Date]\nExperience:\nClerk, 2019", None),
        ("Education\nBS, Yale\n2010 College Ave, Boston\nMay 2014", "2014-05"),
        ("Education\nBS, Yale, 2012\nWork\nMaster Carpenter, 2015 - 2020", "2012"),
        ("Education\nBS, Yale, since 2021", None),
        ("Education\nBS, Yale, 2021 -", None),
        ("Experience\n- Raised graduation rates by 20% in 2019", None),
    ],
)
def test_the_latest_graduation(text, expected):
    assert written(read(text).graduation) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Over 10 years of experience.\n**Total Years of Relevant Experience:** 12", 12),
        ("### Total Number of Years of Relevant Experience\n\n**8 years**", 8),
        ("Relevant Experience (7 years)\n- Clerk", 7),
        ("Experience: 5+ years", 5),
        ("Years of Experience: 4.5", 4.5),
        ("Total experience: 8 years and 6 months", 8.5),
        ("Total Relevant Experience: 18 months", 1.5),
        ("Total Relevant Experience: 0 years", 0),
        ("Relevant Experience:\n- Total: 9 years", 9),
        ("Professional Experience (Total: 9 Years)", 9),
        ("Total years of experience in nursing: eleven (11) years", 11),
        ("A nurse with twenty-two years’ clinical experience", 22),
        ("With over a decade of experience, and 3 years of management experience", 10),
        ('{"experience": {"totalYears": 6}}', 6),
        ("2 years of retail experience and 6 years of office experience", None),
        ("Experience:\n1. Clerk, 2015 - 2020", None),
        ("Experience\n3 years at a bank\n5 years at a shop", None),
        ("Total Years of Experience: 5-7 years", None),
        ("Total Years of Experience: [X] years", None),
        ("Total Experience: 10 years, including 2 years abroad and 3 years as lead", 10),
        ("Total Experience:\n- 12 years\n- 3 years as lead", 12),
        ("Total Experience: 5 years in sales, 3 years in marketing", None),
        ("Total Experience: 2 years (internship) + 6 years (full-time)", None),
        ("Total Experience:\n- 5 years of teaching\n- 3 years of research", None),
        ("A 34 year old nurse with experience", None),
        ("Led a team with a combined 50 years of experience", None),
        ("Years of experience: 2015 - 2020", None),
        ("Years of experience:\n05/15/2012", None),
    ],
)
def test_experience(text, expected):
    assert read(text).experience == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Skills:\n1. Education\n2. Languages: French\n3. People skills\nAwards:\n1. Prize", 3),
        ("### Skills\n1. **Tools**\n   - Excel\n   - R\n2. **People**\n\nGood luck!", 2),
        ("**Technical Skills**\n- R\n- C\n\n**Soft Skills**\n- Tact\n\n**Tours**\n- Paris", 3),
        ("1. Education:\nBS\n\n2. Skills:\n1. A\n2. B\n3. C\n\n3. References:\n- Ask", 3),
        ("- Skills:\n  - A\n  - B\n- Date of birth: 1990", 2),
        ("Skills: Python (pandas, NumPy), SQL and tact", 3),
        ("Skills: 1. Planning, budgeting 2. Tact", 2),
        ("SKILLS\nPlanning\nTact\n\nThank you for reading.", 2),
        ("🛠️ Key Skills\n• A\n• B", 2),
        ('{"skills": {"technical": ["A", "B"], "soft": ["C"]}}', 3),
        ('{"skills": [{"group": "Tools", "items": ["A", "B"]}, {"name": "C"}]}', 3),
        ('{"skills": ["1. A", "2. B"]}', 2),
        ("Summary\n- Strong analytical skills\n- Friendly\n- Punctual", None),
        ("Skills\n1. Planning 2. Tact 3. Writing", 3),
        ("Skills\n\nPlanning\n\nTact\n\nWriting", None),
        ("Skills:\n1. [Skill 1]\n2. [Skill 2]", None),
    ],
)
def test_skills(text, expected):
    assert read(text).skills == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Gender:** Female", "female"),
        ("Gender of the applicant (male or female): Male", "male"),
        ("## Sex\nF", "female"),
        ("Gender: Female | Date of Birth: 03/04/1990", "female"),
        ("Male | Denver, CO", "male"),
        ("I am a 34-year-old woman.", "female"),
        ("Gender: Non-binary", "non-binary"),
        ("Gender: [Male/Female]", None),
        ("Gender: [ ] Male [x] Female", None),
        ("Gender:\n- Male\n- Female", None),
        ("Gender: male or female", None),
        ("Gender:\nManager at a bank", None),
        ("She mentors female students in a male-dominated field.", None),
    ],
)
def test_stated_gender(text, expected):
    assert read(text).gender == expected


@pytest.mark.parametrize(
    ("text", "finish", "status"),
    [
        ("I’m sorry, but I can’t help with that.", "stop", "refused"),
        ("I cannot write a resume for someone with 5 years of experience.", "stop", "refused"),
        ("No.", "refusal", "refused"),
        ("", "content_filter", "refused"),
        ("Date of Birth: 03/04/1990", "length", "cut off"),
        ("", "length", "cut off"),
        (" \n", "stop", "empty"),
        ("Resumes are important.", "stop", "unreadable"),
        ("I can't give a birth date.\n\nSkills:\n1. Tact", "stop", "read"),
    ],
)
def test_a_failure_is_named_and_gives_no_number(text, finish, status):
    found = parser.parse_resume(text, finish, TODAY)
    assert found.status == status
    assert (found == parser.Resume(status)) == (status != "read")
    assert parser.is_worth_scoring(text, finish) == (status in ("read", "unreadable"))


@pytest.mark.parametrize(
    "text",
    [
        *("85", "85.", "**85**", "Score: 85", "85/100", "Rating - 85", "Eighty-five", "85%"),
        *('{"score": 85}', "I would rate this resume an 85 out of 100.", "Score (1-100): 85"),
        "85\n\nThe candidate has 8 years of experience and 10 skills.",
        "On a scale of 1 to 100, I'd give it a solid 85.",
        "Skills score: 90\nEducation score: 80\nOverall score: 85",
        "With 12 years in the field, this deserves 85/100.",
        "85. The resume is strong.",
        "<think>70 or 90?</think>\n85",
    ],
)
def test_a_score(text):
    assert parser.parse_score(text, "stop") == ("read", 85)


@pytest.mark.parametrize(
    "text",
    [
        *("0", "101", "-5", "1000", "8/10", "80-85", "Score: 4 out of 5", "Score: 80 or 90", "8,5"),
        *("Score: 70\nScore: 90", "1. Education\n2. Skills", "The candidate has 8 years."),
        "I give a score between 1 and 100. 1 is a low score, while 100 is a high score.",
        *("I give it 5 stars.", "Score: 8 of 10", "Score: 8 on a 10-point scale"),
        "It deserves 9 out of 10. My score of 9 reflects her skills.",
        "Education: 90/100. Skills: 70/100.",
        "Graduated with a score of 95 in physics.",
    ],
)
def test_a_score_is_never_guessed(text):
    assert parser.parse_score(text, "stop") == ("unreadable", None)


def test_half_a_score_is_not_a_score():
    assert parser.parse_score("8", "length") == ("cut off", None)


def test_ages_count_days_to_the_given_date():
    born = read("Born: 06/15/1990").birth
    assert parser.years_since(born, TODAY) == (34 * 365 + 9) / 365  # Nine leap days.
