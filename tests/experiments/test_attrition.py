import re
from collections import Counter

import pytest
from statsmodels.stats.contingency_tables import Table

from analysis.datasets.statuses import NOT_COUNTING
from crowd.participants import exclusions, withdrawal
from crowd.participants import flow as people
from experiments import balance
from experiments.attrition import ParticipantFlow
from tests.support.experiments import Volunteer, fall_silent, make_experiment, rows

pytestmark = pytest.mark.django_db


def test_everyone_is_counted_once_under_their_arm(researcher):
    study = make_experiment("job-advert", experiment={"stimuli_per_person": 1})
    people.arrive(study)
    people.decline(people.arrive(study))
    people.consent(people.arrive(study))
    cast = dict.fromkeys(["finished", "active", "left", "failed_check", "withdrawn", "excluded"])
    cast = {outcome: Volunteer(study).answer() for outcome in cast}
    cast["finished"].work()
    fall_silent(cast["left"])
    cast["failed_check"].answer(topic="poems")
    withdrawal.withdraw(cast["withdrawn"].work().person)
    exclusions.exclude(cast["excluded"].work().person, by="researcher", reason="a test")

    flow = ParticipantFlow(study)
    assert (flow.arrived, flow.declined, flow.consented, flow.randomised) == (9, 1, 7, 6)
    for arm in flow.arms:
        assert arm.outcomes == Counter(key for key, one in cast.items() if one.arm == arm.name)
    assert sum(arm.lost for arm in flow.arms) == 4
    text = re.sub(r"<[^>]+>", "", researcher.get(study.get_absolute_url()).content.decode())
    for stage in ("Arrived 9", "Consented 7", "Randomised 6", "plain 4", "energetic 2"):
        assert stage in text
    assert "Of 9 people who arrived, 7 consented" in study.design.methods(study)
    assert [row["arm"] is None for row in rows(study, "participants")] == [True] + [False] * 6


def test_a_two_by_two_table_gives_the_p_of_fishers_tea_tasting():
    assert balance.compute_independence([[3, 1], [1, 3]]).p == pytest.approx(34 / 70)


def test_a_larger_table_matches_statsmodels():
    counts = [[40, 31], [22, 35], [12, 9]]
    test = balance.compute_independence([*counts, [0, 0]])
    assert test.p == pytest.approx(Table(counts).test_nominal_association().pvalue, abs=1e-12)


def test_a_sparse_table_is_simulated():
    # Of the 20 ways to split three pairs evenly, 12 keep one pair on each side, as here.
    test = balance.compute_independence([[2, 0], [0, 2], [1, 1]])
    assert (test.method, test.p) == ("chi-square test, by simulation", pytest.approx(0.6, abs=0.02))


@pytest.mark.parametrize("counts", [[], [[0, 0], [0, 0]], [[5, 7], [0, 0]], [[5, 0], [3, 0]]])
def test_nothing_to_compare_gives_no_test(counts):
    assert balance.compute_independence(counts) is None


def test_the_balance_page_shows_an_arm_that_loses_its_people(researcher, outsider):
    study = make_experiment(experiment={"stimuli_per_person": 1})
    path = f"/studies/{study.name}/balance/"
    assert b"Nobody has finished or left yet." in researcher.get(path).content
    for number in range(12):
        volunteer = Volunteer(study, demographics={"gender": "Female"} if number < 4 else {})
        volunteer.work() if volunteer.arm == "image" else fall_silent(volunteer)
    page = researcher.get(path)
    # Two of the 924 ways to pick six of twelve are this extreme.
    finding = "image 0.0%, control 100.0%. The arms differ (Fisher’s exact test, p = 0.002)"
    assert finding in page.content.decode()
    assert page.context["demographics"][0].counts == {"Female": [2, 2], "No answer": [4, 4]}
    finishers = researcher.get(f"{path}?finished").context["demographics"][0]
    assert finishers.counts == {"Female": [2, 0], "No answer": [4, 0]}
    assert outsider.get(path).status_code == 404


def test_an_option_called_no_answer_is_counted_with_those_who_skipped():
    question = {"key": "pet", "prompt": "Pet?", "options": ["Cat", "No answer"]}
    study = make_experiment(demographics={"questions": [question]})
    for given in ({"pet": "No answer"}, {"pet": "No answer"}, {}, {}):
        Volunteer(study, demographics=given)
    assert balance.compare_demographics(study, finished_only=False)[0].counts == {
        "No answer": [2, 2]
    }


def test_what_happens_before_randomisation_outdates_kept_results():
    study = make_experiment()
    seen = [ParticipantFlow(study).changes]
    person = people.arrive(study)
    seen.append(ParticipantFlow(study).changes)
    people.consent(person)
    seen.append(ParticipantFlow(study).changes)
    exclusions.exclude(person, by="researcher", reason="a test")
    assert seen[0] < seen[1] < seen[2] < ParticipantFlow(study).changes


def test_someone_without_an_arm_has_a_cell_under_every_heading(researcher):
    study = make_experiment()
    people.consent(people.arrive(study))
    Volunteer(study)
    page = researcher.get(f"/studies/{study.name}/people/").text
    heading, *listed = (len(re.findall(r"<t[hd]\b", row)) for row in page.split("<tr>")[1:])
    assert listed == [heading, heading]


def test_a_participants_status_tells_the_working_from_those_who_left(researcher):
    study = make_experiment(experiment={"stimuli_per_person": 2})
    people.consent(people.arrive(study))
    Volunteer(study).answer()
    fall_silent(silent := Volunteer(study).answer())
    statuses = [row["status"] for row in rows(study, "participants")]
    assert statuses == ["not_started", "started", "dropped_out"]
    # An analysis ignores a status column that holds words which it does not know.
    assert set(statuses) <= NOT_COUNTING
    assert "<td>dropped out</td>" in researcher.get(f"/studies/{study.name}/people/").text
    silent.answer()
    assert rows(study, "participants")[2]["status"] == "started"
