import re
import tomllib

import pytest

from crowd.studies import documents, lifecycle
from experiments import stimuli
from experiments.protocol import protocol_of
from foundation.errors import UserError
from foundation.options.messages import for_command
from foundation.tables import catalog
from tests.support.experiments import Volunteer, make_experiment, rows
from tests.support.reference import ROOT, shared

pytestmark = pytest.mark.django_db

AGE = {"key": "age", "type": "number", "prompt": "Age?", "min": 0, "max": 9}
CHOICE = {"key": "pick", "type": "choice", "prompt": "Which?"}
LIKERT = {"key": "rate", "type": "likert", "prompt": "How much?"}


def arm(*questions, name="a", **step):
    return {"name": name, "steps": [{"key": "one", "questions": list(questions), **step}]}


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        ({"targit": 5}, "'targit' is not a setting. Did you mean 'target'?"),
        ({"target": "many"}, "experiment.target must be a whole number"),
        ({"randomisation": "coin"}, "experiment.randomisation must be 'blocks' or 'refill'"),
        ({"block_size": 5}, "block_size must be a multiple of 2"),
        ({"stimuli": ["a", "b"]}, "stimuli_per_person is 22, and stimuli lists 2. Lower"),
        ({"stimuli": ["Poet", "poet "], "stimuli_per_person": 1}, "'poet' is used 2 times"),
        ({"fillers": []}, "a step uses {filler}, and fillers is empty"),
        ({"search_engine": "gogle"}, "Did you mean 'google'?"),
        ({"search_engine": "javascript:x({query})"}, "is not a search engine"),
        ({"arms": [arm(AGE), arm(AGE)]}, "the arm name 'a' is used 2 times"),
        ({"arms": [{**arm(AGE), "weight": 0}]}, "experiment.arms[1].weight must be at least 1"),
        ({"arms": [arm(AGE, AGE)]}, "the question key 'age' is used 2 times"),
        (
            {"arms": [arm({**AGE, "type": "slidr"})]},
            "questions[1]: type = 'slidr' is not a question type",
        ),
        ({"arms": [arm({**AGE, "default": 5})]}, "'default' is not a setting"),
        ({"arms": [arm({**AGE, "max": 0})]}, "max must be at least one step above min"),
        ({"arms": [arm({**AGE, "key": "status"})]}, "'status' is reserved for a column"),
        ({"arms": [arm({"key": "x", "prompt": "?"})]}, "a question needs a type"),
        (
            {"arms": [arm({"key": "x", "type": "likert", "prompt": "?"})]},
            "experiment.arms[1].steps[1].questions[1].labels is missing",
        ),
        ({"arms": [arm(AGE, text="{stimulis}")]}, "Did you mean 'stimulus'?"),
        ({"arms": [arm(AGE, text="{stimulus}", when="after")]}, "shown once"),
        ({"arms": [arm(AGE, show="image")]}, "not an image question that comes before it"),
        ({"arms": [arm()]}, "this step is empty"),
        ({"arms": arm(AGE)}, "double brackets: [[experiment.arms]]"),
        ({"arms": [{**arm(AGE), "weight": 0.5}]}, "weight must be a whole number, not 0.5."),
        ({"stimuli": ["poet", " "], "stimuli_per_person": 1}, "stimuli[2] is empty"),
        ({"arms": [arm(AGE, text="{{ stimulus }}")]}, "would show its braces. Write {stimulus}."),
        ({"arms": [arm(AGE, text="{{stimulus}}")]}, "would show its braces. Write {stimulus}."),
        ({"arms": [arm({**LIKERT, "labels": ["{stimulis}", "b"]})]}, "Did you mean 'stimulus'?"),
        ({"arms": [arm({**CHOICE, "options": ["a"]})]}, "options must list at least 2"),
        ({"arms": [arm({**CHOICE, "options": [0.5, 1]})]}, "must be text in quotation marks"),
        ({"arms": [arm({**CHOICE, "options": ["a", "long " * 30]})]}, 'value = "a short name"'),
        (
            {"arms": [arm(AGE), arm({"key": "age", "type": "text", "prompt": "?"}, name="b")]},
            "a number question in one arm and a text in another",
        ),
    ],
)
def test_a_mistake_names_its_key_and_how_to_fix_it(experiment, message):
    with pytest.raises(UserError) as refusal:
        make_experiment(experiment=experiment)
    assert message in for_command(str(refusal.value))


def test_an_option_with_a_stray_space_or_line_break_can_be_chosen():
    question = {**CHOICE, "options": ["Yes ", "No,\nnever"]}
    study = make_experiment(experiment={"stimuli_per_person": 2, "arms": [arm(question)]})
    Volunteer(study).answer().answer(pick="No, never")
    assert [row["pick"] for row in rows(study, "trials")] == ["Yes", "No, never"]


def test_a_filler_that_only_a_scales_labels_name_is_drawn():
    question = {**LIKERT, "labels": ["{filler}", "{stimulus}"]}
    study = make_experiment(experiment={"fillers": ["apple"], "arms": [arm(question)]})
    assert Volunteer(study).current_step.wording().filler == "apple"


def test_the_image_search_preset_is_the_papers_design():
    protocol = protocol_of(make_experiment())
    lines = shared("data/age-gender/occupations_54.csv").read_text().splitlines()[1:]
    assert protocol.stimuli == [line.split(",")[1] for line in lines]
    assert protocol.stimuli_per_person == 22
    asked = {a.name: [q.key for s in a.steps for q in s.questions] for a in protocol.arms}
    assert asked == {
        "image": ["image", "gender", "age", "hire"],
        "control": ["image", "age", "ideal_age", "gender"],
    }


@pytest.mark.parametrize("design", ["image-search", "occupation-status", "job-advert"])
def test_a_stored_document_can_be_given_again_and_describes_every_column(design):
    study = make_experiment(design)
    again = lifecycle.create("again", tomllib.loads(study.text))
    assert again.document == study.document
    for table in catalog.list_tables(study):
        assert [
            c for c, one in catalog.get_table(study, table).columns.items() if not one.description
        ] == []


def test_the_example_in_the_docs_runs_from_arrival_to_data(command, tmp_path):
    [example] = re.findall(
        r'```toml\n(design = "custom".*?)```',
        (ROOT / "docs/experiments.md").read_text("utf-8"),
        re.DOTALL,
    )
    (tmp_path / "study.toml").write_text(example, "utf-8")
    command("study", "create", "example", "--file", tmp_path / "study.toml")
    command("study", "open", "example")
    study = lifecycle.find("example")
    for _ in range(4):
        Volunteer(study).work(lambda arm, stimulus: {"age": 30 if arm == "plain" else 25})
    ages = [(row["arm"], row["age"]) for row in rows(study, "trials")]
    assert sorted(ages) == [("energetic", 25)] * 4 + [("plain", 30)] * 4
    assert [row["guess"] for row in rows(study, "participants")] == ["some words"] * 4


def test_a_design_needs_no_stimuli():
    settings = {"stimuli": [], "stimuli_per_person": 0, "arms": [arm(AGE, when="before")]}
    study = make_experiment(experiment=settings)
    Volunteer(study).answer(age=7)
    [person] = rows(study, "participants")
    assert (person["arm"], person["status"], person["age"]) == ("a", "finished", 7)
    assert rows(study, "trials") == []


def test_replacing_the_arms_keeps_the_meaning_of_the_document():
    text = documents.compose({"design": "image-search", "experiment": {"arms": [arm(AGE)]}})
    assert tomllib.loads(text)["experiment"]["arms"] == [arm(AGE)]


JOBS = ["nurse", "chef, head", "café owner"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("jobs.txt", "nurse\r\n\r\nchef, head \r\ncafé owner\r\nNurse\r\n".encode("cp1252")),
        ("jobs.txt", "Occupation\nnurse\nchef, head\ncafé owner".encode("utf-16")),
        ("jobs.txt", 'id,occupation\n1,nurse\n2,"chef, head"\n3,café owner\n'.encode()),
        ("jobs.txt", "# Ours\n1. nurse\n2. chef, head\n3. cafe\u0301 owner\nNote: new".encode()),
        ("jobs.csv", 'code,Occupation\n1,nurse\n2,"chef, head"\n3,café owner\n'.encode()),
        ("jobs.csv", "My list\n\nid;category\n1;nurse\n2;chef, head\n3;café owner\n".encode()),
        ("jobs.csv", 'occupation\nnurse\n"chef, head"\ncafé owner\n'.encode()),
    ],
)
def test_stimuli_come_from_a_list_or_a_table(command, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "s.toml").write_text("[experiment]\nstimuli_per_person = 2")
    flags = ["--design", "occupation-status", "--file", tmp_path / "s.toml"]
    printed = command("study", "create", "s", *flags, "--stimuli", tmp_path / name)
    assert protocol_of(lifecycle.find("s")).stimuli == JOBS
    assert "2 per participant, out of 3, from 'nurse' to 'café owner'" in printed


def test_a_table_of_stimuli_without_a_known_header_is_not_guessed_at(command, tmp_path):
    (tmp_path / "jobs.csv").write_text("nurse\npilot\n")
    with pytest.raises(UserError, match=r"no column called 'occupation'\. Its first row is: nurse"):
        command("study", "create", "s", "--design=image-search", "--stimuli", tmp_path / "jobs.csv")


def test_two_columns_that_could_be_the_stimuli_need_a_choice(tmp_path):
    (path := tmp_path / "jobs.csv").write_text("category,job\nhealth,nurse\n\nSource: ours\n")
    with pytest.raises(UserError, match="category and job could each hold the stimuli"):
        stimuli.read_list(path)
    said = []
    assert stimuli.read_list(path, "Job", said.append) == ["nurse"]
    assert said == ["Read as a note or a total, not as data: jobs.csv, row 4."]


def test_a_flag_of_another_design_is_refused(command):
    with pytest.raises(UserError, match="--collection does not apply to the design image-search"):
        command("study", "create", "s", "--design", "image-search", "--collection", "photos")
