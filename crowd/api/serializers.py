"""The API's requests and responses for studies."""

import tomllib
from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from crowd import recruiters
from crowd.models import Study
from crowd.studies import cost_estimates, documents, launch_checks
from foundation import names
from foundation.accounts import access
from foundation.options.messages import for_python
from foundation.tables import catalog
from foundation.web import api, links


class ListedStudySerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField()
    design = serializers.CharField(source="document.design")
    pilot = serializers.BooleanField(source="document.pilot")
    tables = serializers.SerializerMethodField(help_text="Each table's URL, as CSV.")

    class Meta:
        model = Study
        fields = [
            *("name", "url", "project", "design", "state", "pilot", "hash", "created_at", "tables")
        ]

    def _url(self, route: str, *arguments: str) -> str:
        return links.absolute_url(reverse(route, args=arguments), self.context["request"])

    def get_url(self, study: Study) -> str:
        return self._url("api-study", study.name)

    def get_tables(self, study: Study) -> dict[str, str]:
        tables = catalog.list_tables(study)
        return {name: self._url("api-study-table", study.name, name, "csv") for name in tables}


class EstimateSerializer(serializers.Serializer):
    workers = serializers.IntegerField(help_text="0 if the study sets no limit.")
    minutes = serializers.FloatField(help_text="Per person.")
    hours = serializers.FloatField()
    cost = serializers.IntegerField(help_text="In cents, before fees and tax.")
    currency = serializers.CharField()
    warning = serializers.CharField(help_text="If the pay is below Prolific's minimum.")


class StudySerializer(ListedStudySerializer):
    document = serializers.SerializerMethodField(help_text="Without completion codes for a viewer.")
    link = serializers.SerializerMethodField(
        help_text="For coders or participants. Null for a viewer."
    )
    problems = serializers.SerializerMethodField(help_text="What prevents it from opening.")
    estimate = serializers.SerializerMethodField(help_text="Only for a draft.")

    class Meta:
        model = Study
        fields = [*ListedStudySerializer.Meta.fields, "link", "problems", "estimate", "document"]

    def _is_editor(self, study: Study) -> bool:
        return access.can_edit(self.context["request"].user, study.project)

    def get_document(self, study: Study) -> dict[str, Any]:
        is_editor = self._is_editor(study)
        return tomllib.loads(study.text if is_editor else documents.without_codes(study.text))

    def get_link(self, study: Study) -> str | None:
        request = self.context["request"]
        return recruiters.arrival_url(study, request) if self._is_editor(study) else None

    def get_problems(self, study: Study) -> list[str]:
        return list(map(for_python, launch_checks.find_problems(study)))

    @extend_schema_field(EstimateSerializer(allow_null=True))
    def get_estimate(self, study: Study) -> Any:
        is_draft = study.state == Study.State.DRAFT
        return EstimateSerializer(cost_estimates.Estimate(study)).data if is_draft else None


class PaceSerializer(serializers.Serializer):
    """Each is null until there is enough data."""

    per_hour = serializers.FloatField(allow_null=True, help_text="Completions per hour.")
    workers_left = serializers.IntegerField(allow_null=True)
    hours_left = serializers.FloatField(allow_null=True)
    median_minutes = serializers.FloatField(allow_null=True, help_text="Per person.")
    warning = serializers.CharField(help_text="If the real pay is below Prolific's minimum.")


class StudyProgressSerializer(serializers.Serializer):
    state = serializers.ChoiceField(Study.State.choices)
    done = serializers.IntegerField(help_text="Faces, or participants.")
    total = serializers.IntegerField()
    changes = serializers.IntegerField(help_text="Rises whenever the data may have changed.")
    faces = serializers.DictField(
        child=serializers.IntegerField(), help_text="By status. An experiment has none."
    )
    people = serializers.DictField(child=serializers.IntegerField(), help_text="By status.")
    lines = serializers.ListField(child=serializers.CharField(), help_text="The same, in words.")
    pace = PaceSerializer()


class DocumentField(serializers.DictField):
    def to_internal_value(self, data: Any) -> Any:
        if _holds_null(data):
            raise serializers.ValidationError("A document has no null. Leave the setting out.")
        return super().to_internal_value(data)


def _holds_null(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_null, value.values() if isinstance(value, dict) else value))
    return value is None


class StudyName(api.StrictSerializer):
    """The new study's name."""

    name = serializers.CharField(max_length=names.MAX_LENGTH)


class NewStudy(StudyName):
    """The document names a `design`, and overrides that preset."""

    project = api.ProjectField()
    document = DocumentField()


class StudyChange(api.StrictSerializer):
    """Merged into the draft's document: tables merge key by key, and a list is replaced."""

    document = DocumentField()
