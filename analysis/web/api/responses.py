"""The API's responses for kinds, files and analyses."""

from typing import Any
from urllib.parse import quote

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from analysis.interface import Kind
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
    settings = serializers.SerializerMethodField()

    @extend_schema_field(SettingSerializer(many=True))
    def get_settings(self, kind: Kind) -> Any:
        return SettingSerializer(kind.options.describe(), many=True).data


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
        return links.absolute(reverse("api-analysis", args=[run.pk]), self.context["request"])


class ProgressSerializer(serializers.Serializer):
    words = serializers.CharField()
    done = serializers.IntegerField()
    total = serializers.IntegerField(help_text="0 if it is unknown.")


class AnalysisSerializer(ListedAnalysisSerializer):
    """Results are included only when the state is done."""

    state = serializers.SerializerMethodField()
    current = serializers.SerializerMethodField(
        help_text="False once the data has changed. Start the analysis again to update it."
    )
    progress = serializers.SerializerMethodField()
    error = serializers.SerializerMethodField()
    result = serializers.SerializerMethodField(help_text="What `analyze --json` prints.")
    tables = serializers.SerializerMethodField(
        help_text="CSV URLs. Change the file extension for other formats."
    )
    figures = serializers.SerializerMethodField(help_text="URLs by figure, then by format.")
    archive = serializers.SerializerMethodField(help_text="A replication pack's URL.")

    class Meta:
        model = Run
        fields = [
            *ListedAnalysisSerializer.Meta.fields,
            *("state", "current", "progress", "error", "result", "tables", "figures", "archive"),
        ]

    @property
    def _status(self) -> RunStatus:
        return self.context["status"]

    def _outcome(self, key: str, default: Any) -> Any:
        done = self._status.state == State.DONE
        return self._status.run.outcome.get(key, default) if done else default

    def _file_url(self, run: Run, name: str) -> str:
        return f"{self.get_url(run)}files/{quote(name)}"

    def get_state(self, run: Run) -> State:
        return self._status.state

    def get_current(self, run: Run) -> bool:
        return self._status.is_current

    @extend_schema_field(ProgressSerializer(allow_null=True))
    def get_progress(self, run: Run) -> Any:
        return (self._status.is_pending and run.progress) or None

    def get_error(self, run: Run) -> str | None:
        return for_python(self._status.error) or None

    def get_result(self, run: Run) -> dict[str, Any] | None:
        return self._outcome("numbers", None)

    def get_tables(self, run: Run) -> dict[str, str]:
        names = self._outcome("report", {}).get("tables", [])
        return {name: self._file_url(run, f"{name}.csv") for name in names}

    def get_figures(self, run: Run) -> dict[str, dict[str, str]]:
        return {
            name: {
                extension: self._file_url(run, f"{name}.{extension}")
                for extension in FIGURE_FORMATS
            }
            for name in self._outcome("report", {}).get("figures", {})
        }

    def get_archive(self, run: Run) -> str | None:
        names = (name for name in self._outcome("files", []) if name.endswith(".zip"))
        return next((self._file_url(run, name) for name in names), None)
