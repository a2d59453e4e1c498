from typing import Any

from crowd.models import Study
from crowd.recruiters.prolific import drafts
from crowd.recruiters.prolific.bonus_lists import BonusOptions
from crowd.studies import cost_estimates, pace
from foundation.options.forms import OptionsForm, form_field


class DraftForm(OptionsForm[drafts.DraftOptions]):
    """Starts from the last recruitment's options, and the places that the study still needs."""

    def __init__(self, study: Study, data: Any = None) -> None:
        last, places = study.recruitments.last(), pace.measure(study).workers_left
        initial = {**(last.audience if last else {}), "places": places or None}
        super().__init__(drafts.DraftOptions, data, omit=["leave_out"], initial=initial)
        others = Study.objects.filter(project=study.project).exclude(pk=study.pk)
        if names := list(others.order_by("name").values_list("name", flat=True)):
            options = {option.name: option for option in self.model.describe()}
            self.fields["leave_out"] = form_field(options["leave_out"], names)
        shortest = drafts.min_time_limit(cost_estimates.estimate(study).minutes)
        self.fields["time_limit"].help_text += f" For this study, that is {shortest}."


class BonusForm(OptionsForm[BonusOptions]):
    def __init__(self, *posted: Any) -> None:
        super().__init__(BonusOptions, *posted)
        options = {option.name: option for option in self.model.describe()}
        self.fields["who"] = form_field(options["who"], blank=None, initial="approved")
