"""What holds for every kind, and for every design."""

import pytest

from analysis import kinds
from crowd.studies import designs
from tests.support.experiments import make_experiment
from tests.support.labelling import make_study
from tests.support.models import analysed

NEEDED = {"regress": {"outcome": "status", "terms": ["pilot"]}}


@pytest.mark.parametrize("design", designs.preset_names())
def test_every_design_has_results_and_a_regression(design):
    suited = kinds.for_design(design)
    assert any(design in kind.automatic for kind in suited)
    assert kinds.get_kind("regress") in suited


@pytest.mark.parametrize("draft", [True, False])
@pytest.mark.parametrize("design", ["face-labelling", "image-search", "occupation-status"])
def test_a_study_with_nothing_in_it_gives_a_sentence(db, design, draft):
    labelling = design == "face-labelling"
    study = make_study(draft=draft) if labelling else make_experiment(design, draft=draft)
    for kind in kinds.for_design(design):
        result = analysed(kind.name, study, **NEEDED.get(kind.name, {})).result
        assert result.summary.startswith(("No", "There are no")), kind.name
        assert not result.figures
