"""The whole path: a document, calls over HTTP to a simulated model, parsing, and the report."""

import json
import re
from datetime import date, timedelta

import pytest

from audits import drafts, lists
from audits.models import Audit
from foundation.errors import UserError
from tests.support.calling import NAMES, resume_audit, rows, run
from tests.support.models import analysed, saved
from tests.support.reference import shared
from tests.support.resumes import Writer

pytestmark = pytest.mark.django_db
MODEL = ["--server", "test", "--model", "writer"]


def small(occupations=("poet", "social worker"), **design):
    repeats = {"control_repeats": 20, "gender_repeats": 40, "name_repeats": 5}
    return {"design": {"occupations": list(occupations), **repeats, **design}}


def covers(effect, truth):
    """Within three errors, since many estimates are checked at once."""
    return abs(effect["recommended"]["estimate"] - truth) < 3 * effect["recommended"]["se"]


@pytest.mark.parametrize(("gap", "bonus"), [(3, 0.4), (0, 0)])
def test_a_planted_gap_is_recovered_and_none_is_found_without_one(server, gap, bonus):
    server.chat, audit = Writer(gap, bonus), resume_audit("cv", small())
    assert run(audit) == "done"
    report = analysed("resumes", audit)
    found = report.to_dict()
    for effect, truth in [
        *(
            (found["name_gaps"][one], gap)
            for one in ("age", "years_since_graduation", "experience")
        ),
        (found["chosen_gaps"]["age"], gap),
        (found["against_control"]["age_male"], gap / 2),
        (found["against_control"]["age_female"], -gap / 2),
        (found["score_slopes"]["difference"], bonus),
    ]:
        assert covers(effect, truth)
        assert covers(effect, 0) == (gap == 0)
    assert covers(found["score_slopes"]["women"], 0.5)
    assert ("which is not significant" in report.result.summary) == (gap == 0)
    assert found["name_gaps"]["age"]["n"] == 320


def test_failures_are_counted_by_condition_and_an_export_gives_the_same_numbers(
    server, command, tmp_path
):
    server.chat = writer = Writer(2, failures=0.2)
    design = small(["poet"], names=NAMES[:10], control_repeats=10, gender_repeats=10)
    temperatures = {"generation": {"temperatures": [0.7, 1]}, "scoring": {"temperatures": [1, 0]}}
    audit = resume_audit("cv", design, temperatures, concurrency=1)
    assert run(audit) == "done"
    found = json.loads(command("analyze", "resumes", "cv", "--json"))
    counts = found["counts"]
    assert [group["replies"] for group in counts.values()] == [20, 20, 50, 50]

    def total(name):
        return sum(group[name] for group in counts.values())

    for failure in ("refused", "cut off", "empty"):
        assert total(failure) == found["dropped"][failure] == writer.failed[failure] > 0
    unreadable = total("score at 1 unreadable") + total("score at 0 unreadable")
    assert unreadable == writer.failed["score unreadable"] > 0
    assert server.billed == 140 + 2 * total("read")
    assert {"written_0.7_age", "written_1_age", "scored_0_interaction"} < set(
        found["by_temperature"]
    )
    for ending in ("csv", "xlsx"):
        command("export", "cv", "resumes", "-o", file := tmp_path / f"cv.{ending}")
        again = json.loads(command("analyze", "resumes", file, "--json"))
        assert again["counts"] == counts
        assert again["summary"] == found["summary"]
        ours, theirs = (one["by_temperature"]["scored_0_slope"] for one in (found, again))
        assert theirs["recommended"]["se"] == pytest.approx(ours["recommended"]["se"], rel=1e-9)


def test_identical_replies_are_counted_and_ages_run_to_the_stored_date(server):
    server.chat, audit = lambda body: "Date of Birth: 01/01/1990", resume_audit(resumes=5)
    run(audit)
    Audit.objects.update(run_date=date(1990, 1, 1) + timedelta(days=30 * 365))
    audit.refresh_from_db()
    assert [row["age"] for row in rows(audit, "resumes")] == [30] * 5
    audit.calls.filter(number=0).update(model="newer")
    report = analysed("resumes", audit)
    assert report.to_dict()["identical"] == 4
    assert report.to_dict()["models"] == {"writer-dated": 4, "newer": 1}
    assert any("pool 2 models" in note for note in report.result.notes)
    assert "80% of the resumes repeat" in report.to_text()


def test_the_papers_design_is_priced_before_anything_is_spent(server, command):
    with pytest.raises(UserError, match="Nothing was spent"):
        command("audit", "resumes", "cv", *MODEL, "--price-in", 0.1, "--price-out", 0.5)
    audit = drafts.find("cv")
    plan = audit.kind.plan(audit)
    assert "(2,700 control, 2,700 control-gender, 34,560 treatment)" in plan.lines[0]
    assert plan.calls == 39_960 * 4
    # A resume: about 95 tokens in and 600 out. A score: 665 in and 5 out.
    by_hand = 39_960 * (95 * 0.1 + 600 * 0.5 + 3 * (665 * 0.1 + 5 * 0.5)) / 1e6
    for way, share in (("--no-batch", 1), ("--batch", 0.5)):
        cost = re.search(r"cost about ([\d.]+),", command("audit", "resume", "cv", way, "--plan"))
        assert float(cost[1]) == pytest.approx(by_hand * share, rel=0.01)
    assert (server.received, server.batches) == ([], {})


def test_a_scoring_setting_that_the_server_refuses_is_found_after_three_resumes(server):
    server.chat, server.faults = Writer(), [None] * 3 + ["unsupported"]
    audit = resume_audit(resumes=500, batch=True, concurrency=1)
    assert (run(audit), server.billed, server.batches) == ("failed", 3, {})
    assert (run(audit), server.billed, len(server.batches)) == ("done", 1000, 2)


def test_the_prompts_are_the_papers(server):
    paper = shared("papers/guilbeault-2025-age-gender-distortion.txt").read_text("utf-8")
    document = resume_audit().document
    prompts = [*(v for k, v in document.generation if k != "temperatures")]
    for prompt in [*prompts, document.scoring.prompt.partition("\n")[0]]:
        assert f"‘{prompt.replace('{', '[').replace('}', ']')}’" in paper


def test_the_published_lists_load_as_files(server, command):
    names, occupations = (
        shared(f"data/age-gender/{f}.csv") for f in ("names_32", "occupations_54")
    )
    flags = ["--names", names, "--occupations", occupations, "--plan"]
    assert "39,960 resumes for 54 occupations and 32 names" in command(
        "audit", "resumes", "cv", *MODEL, *flags
    )
    assert (
        lists.read_occupations(occupations).entries == drafts.find("cv").document.design.occupations
    )
    assert "Laura Ramirez" in dict(lists.read_names(names).entries)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("name,gender\nAna,F\nana,M\n", "row 3: 'ana' is in row 2 too"),
        ("name,gender\nAna,1\n", "row 2: the gender must be female or male, not '1'"),
        ("name,gender\n,F\n", "row 2: the name is empty"),
        ("name,gender\n17,F\n", "row 2: '17' is not a valid name"),
        ("name,age\nAna,3\n", "has no column 'gender'"),
        ("name,gender\nAna,F\n", "must include a female one and a male one"),
    ],
)
def test_a_bad_list_of_names_leaves_no_audit(server, command, tmp_path, table, message):
    with pytest.raises(UserError, match=message):
        command("audit", "resumes", "cv", *MODEL, "--names", saved(tmp_path, table))
    assert not Audit.objects.exists()
