"""The API's responses for kinds, files and analyses."""

from typing import Any
from urllib.parse import quote

from django.urls import reverse
from rest_framework import serializers

from analysis.models import Run, Upload
from analysis.results import FIGURE_FORMATS
from analysis.web.result_cache import RunStatus, State
from foundation.options.messages import for_python
from foundation.web import api, links


class RoleSerializer(serializers.Serializer):
    description = serializers.CharField()
    usual_names = serializers.ListField(child=serializers.CharField())


class SettingSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()
    shape = serializers.CharField(
        help_text="flag, integer, number, text, choice, column, range or table."
    )
    takes_list = serializers.BooleanField(source="many")
    choices = serializers.ListField()
    default = serializers.JSONField(allow_null=True)


class KindSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    purpose = serializers.CharField()
    designs = serializers.ListField(source="studies", child=serializers.CharField())
    roles = serializers.DictField(child=RoleSerializer())
    settings = SettingSerializer(source="options.describe", many=True)


class FileSerializer(serializers.ModelSerializer):
    class Meta:
        model = Upload
        fields = ["id", "project", "name", "size", "sha256", "created_at"]


class NewFileSerializer(serializers.Serializer):
    file = serializers.FileField()
    project = api.ProjectField()


class ListedAnalysisSerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField()
    study = serializers.CharField(source="study.name", allow_null=True)

    class Meta:
        model = Run
        fields = ["id", "url", "kind", "study", "order", "created_at", "computed_at"]

    def get_url(self, run: Run) -> str:
        return links.absolute_url(reverse("api-analysis", args=[run.pk]), self.context["request"])


class ProgressSerializer(serializers.Serializer):
    words = serializers.CharField()
    done = serializers.IntegerField()
    total = serializers.IntegerField(help_text="0 if it is unknown.")


class AnalysisSerializer(ListedAnalysisSerializer):
    """Results are included only when the state is done."""

    state = serializers.ChoiceField(list(State))
    current = serializers.BooleanField(
        help_text="False once the data has changed. Start the analysis again to update it."
    )
    progress = ProgressSerializer(allow_null=True)
    error = serializers.CharField(allow_null=True)
    result = serializers.DictField(allow_null=True, help_text="What `analyze --json` prints.")
    tables = serializers.DictField(
        child=serializers.CharField(), help_text="CSV URLs. Change the extension for other formats."
    )
    figures = serializers.DictField(
        child=serializers.DictField(child=serializers.CharField()),
        help_text="URLs by figure, then by format.",
    )
    archive = serializers.CharField(allow_null=True, help_text="A replication pack's URL.")

    class Meta:
        model = Run
        fields = [
            *ListedAnalysisSerializer.Meta.fields,
            *("state", "current", "progress", "error", "result", "tables", "figures", "archive"),
        ]

    def to_representation(self, status: RunStatus) -> dict[str, Any]:
        listed = ListedAnalysisSerializer(status.run, context=self.context).data
        outcome = status.run.outcome if status.state == State.DONE else {}
        report = outcome.get("report", {})

        def url(name: str) -> str:
            return f"{listed['url']}files/{quote(name)}"

        return {
            **listed,
            "state": status.state,
            "current": status.is_current,
            "progress": (status.is_pending and status.run.progress) or None,
            "error": for_python(status.error) or None,
            "result": outcome.get("numbers"),
            "tables": {name: url(f"{name}.csv") for name in report.get("tables", [])},
            "figures": {
                name: {extension: url(f"{name}.{extension}") for extension in FIGURE_FORMATS}
                for name in report.get("figures", {})
            },
            "archive": next((url(n) for n in outcome.get("files", []) if n.endswith(".zip")), None),
        }
