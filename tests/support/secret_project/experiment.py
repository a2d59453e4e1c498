from crowd.models import Person
from experiments.models import Upload
from foundation.tables.catalog import list_tables
from tests.support.experiments import Volunteer, make_experiment
from tests.support.secret_project.labelling import CONSENT


def add(secret):
    settings = {"experiment": {"stimuli_per_person": 1}, "consent": CONSENT}
    study = secret.experiment = make_experiment(name="hidden-trial", **settings)
    while not Upload.objects.exists():
        volunteer = Volunteer(study, f"private-{Person.objects.count()}").work()
    secret.working_volunteer = Volunteer(study, "a-worker")
    secret.studies.append(study)
    secret.values["studies/<name>"].append(study.name)
    secret.values["p/<token>"].append(volunteer.person.token)
    secret.values["<table>"] += list_tables(study)
    secret.values |= {
        "join/<token>": [study.token],
        "<arm>": [volunteer.arm],
        "<upload_id>": [Upload.objects.first().pk],
    }
