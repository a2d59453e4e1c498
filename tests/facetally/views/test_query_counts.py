"""A console page makes the same queries for few rows and for many."""

import pytest

from benchmarks import console as benchmark
from benchmarks.speed import building
from corpus.moderation import bad_crops
from crowd.models import Study
from crowd.participants import exclusions
from foundation.db.sql import run_sql
from tests.support.console import queries_of
from tests.support.experiments import Volunteer, make_experiment
from tests.support.labelling import Coder, make_collection, make_study

FILTERS = ["", "?category=nurse", "?max_size=99&min_score=0.5", "?discarded=on", "images/"]
PAGES = [
    *("/", "/images/", "/studies/", "/people/", "/team/", "/results/"),
    "/reports/",
    "/new/study/face-labelling/",
    *(f"/collections/faces-photos/{query}" for query in [*FILTERS, "activity/"]),
    *(f"/studies/faces/{tab}" for tab in ("", "progress/", "people/", "people/1/", "data/")),
    *(f"/studies/advert/{tab}" for tab in ("", "people/")),
    *(f"/studies/draft/{tab}" for tab in ("", "edit/", "preview-desk/")),
]


def test_more_rows_cost_no_more_queries(researcher):
    study, advert = make_study(12), make_experiment("job-advert", "advert")
    make_study(name="draft", draft=True, collection=make_collection(0, "faces-photos"))

    def grow(number):
        collection = make_collection(3, "faces-photos")
        bad_crops.set_discarded(collection, [collection.faces.latest("pk").pk], True, by="test")
        coder = Coder(study)
        coder.report()
        exclusions.exclude(coder.work().person, by="test", reason="A test")
        Volunteer(advert).work()
        Coder(make_study(1, f"more-{number}", pilot=True), simulated=True)
        make_experiment("job-advert", f"advert-{number}")

    def counts():
        def visit(page):
            assert researcher.get(page).status_code == 200

        return {page: len(queries_of(lambda page=page: visit(page))) for page in PAGES}

    grow(0)
    few = counts()
    for number in (1, 2, 3):
        grow(number)
    assert counts() == few


@pytest.mark.sqlite
def test_the_benchmark_builds_its_study_and_names_real_pages(researcher):
    run_sql("DELETE FROM sqlite_sequence")  # The benchmark starts from a new database's ids.
    for recipe in (building.draft, building.labelled, building.stored, building.furnished):
        recipe(200)
    study = Study.objects.get(name=benchmark.NAME)
    assert study.design.progress(study).total == 200
    for title, path in benchmark.pages(100, study.project_id).items():
        assert researcher.get(path, follow=True).status_code == 200, title
