from typing import Any

from django import forms

from crowd.models import Study
from crowd.recruiters.prolific import bonus_lists, drafts
from crowd.studies import cost_estimates, pace


class Form(forms.Form):
    def rows(self) -> list[tuple[forms.BoundField, None]]:
        """As the shared template of fields takes them."""
        return [(field, None) for field in self]


class DraftForm(Form):
    places = forms.IntegerField(
        min_value=1,
        max_value=drafts.MAX_PLACES,
        help_text="Filled in with the people whom the study still needs, if it has a limit.",
    )
    description = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="What people read on Prolific. If empty, the consent text.",
    )
    screeners = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="One a line, in Prolific's words: “Fluent languages: English; Spanish”, "
        "“Age: 18-65” or “Approval rate: 95+”.",
    )
    sample = forms.ChoiceField(
        label="Representative sample",
        required=False,
        choices=[("", "None"), *((key, words) for key, (_, words) in drafts.SAMPLES.items())],
    )
    devices = forms.MultipleChoiceField(
        choices=[(one, one.title()) for one in drafts.DEVICES],
        initial=["desktop"],
        widget=forms.CheckboxSelectMultiple,
    )
    time_limit = forms.IntegerField(label="Time limit in minutes", required=False, min_value=1)
    content_warning = forms.ChoiceField(
        required=False,
        choices=[("", "None"), *((one, one.title()) for one in drafts.WARNINGS)],
        help_text="A study whose consent page has a warning is marked sensitive at least.",
    )
    leave_out = forms.MultipleChoiceField(
        label="Leave out the participants of",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="This study's own earlier participants are always left out.",
    )
    project = forms.CharField(
        label="Project id on Prolific", required=False, help_text="If empty, the account's default."
    )

    def __init__(self, study: Study, data: Any = None) -> None:
        expected, last = cost_estimates.estimate(study), study.recruitments.last()
        initial: dict[str, Any] = {"places": pace.measure(study).workers_left or None}
        if last:
            screeners = "\n".join(last.audience.get("screeners", []))
            initial = {**last.audience, "screeners": screeners, **initial}
        super().__init__(data, initial=initial, label_suffix="")
        others = Study.objects.filter(project=study.project).exclude(pk=study.pk)
        if names := list(others.order_by("name").values_list("name", "name")):
            self.fields["leave_out"].choices = names  # type: ignore[attr-defined]
        else:
            del self.fields["leave_out"]
        shortest = drafts.shortest_time_limit(expected.minutes)
        self.fields["time_limit"].help_text = f"If empty, Prolific's shortest: {shortest}."

    def audience(self) -> drafts.Audience:
        lines = filter(str.strip, self.cleaned_data["screeners"].splitlines())
        return drafts.Audience(**{**self.cleaned_data, "screeners": list(lines)})


class BonusForm(Form):
    purpose = forms.CharField(
        label="What it is for",
        max_length=100,
        help_text="Nobody gets two bonuses for one purpose. Participants do not see it.",
    )
    who = forms.ChoiceField(choices=[*bonus_lists.GROUPS.items(), ("file", "Those in a file")])
    amount = forms.CharField(
        label="Amount each", required=False, help_text="In pounds or dollars, such as 1.50."
    )
    file = forms.FileField(
        label="Or a file",
        required=False,
        help_text="With the columns id and amount. An id is Prolific's, or a name such as p0001.",
    )
    counts_as = forms.ChoiceField(
        choices=[
            ("", "Decide from the accounts"),
            ("extra", "An extra, on top of the reward"),
            ("task", "Pay for the task, in place of the reward"),
        ],
        required=False,
        help_text="A bonus for someone who timed out is usually their pay for the task, and "
        "nobody gets that twice. A bonus for everyone who is approved is always an extra.",
    )
