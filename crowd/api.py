"""Studies and their tables in the REST API."""

from django.db.models import QuerySet
from django.http import Http404
from django.http.response import HttpResponseBase
from django.urls import path, reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.views import APIView

from crowd import exports
from crowd.models import Study
from crowd.views.console import find_study, visible_studies
from foundation import links
from foundation.tables import writing

A_FILE = {(200, "*/*"): OpenApiTypes.BINARY}
ENDINGS = [ending.removeprefix(".") for ending in writing.FORMATS]


class StudySerializer(serializers.ModelSerializer):
    design = serializers.CharField(source="document.design")
    pilot = serializers.BooleanField(source="document.pilot")
    tables = serializers.SerializerMethodField(help_text="Each table's address, as CSV.")

    class Meta:
        model = Study
        fields = ["name", "project", "design", "state", "pilot", "hash", "created_at", "tables"]

    def get_tables(self, study: Study) -> dict[str, str]:
        return {
            table: links.absolute(
                reverse("api-study-table", args=[study.name, table, "csv"]), self.context["request"]
            )
            for table in exports.table_names(study)
        }


class Studies(viewsets.ReadOnlyModelViewSet):
    """The studies of your projects."""

    serializer_class = StudySerializer
    lookup_field = "name"

    def get_queryset(self) -> QuerySet[Study]:
        return visible_studies(self.request).order_by("pk")


class StudyTable(APIView):
    @extend_schema(
        operation_id="studies_table",
        parameters=[OpenApiParameter("ending", str, "path", enum=ENDINGS)],
        responses=A_FILE,
    )
    def get(self, request: Request, name: str, table: str, ending: str) -> HttpResponseBase:
        """A study's table, without recruiters' ids."""
        study = find_study(request, name)
        if table not in exports.table_names(study):
            raise Http404
        return writing.download(exports.table(study, table), f"{name}-{table}.{ending}")


urlpatterns = [
    path("studies/", Studies.as_view({"get": "list"})),
    path("studies/<str:name>/", Studies.as_view({"get": "retrieve"})),
    path(
        "studies/<str:name>/tables/<slug:table>.<slug:ending>",
        StudyTable.as_view(),
        name="api-study-table",
    ),
]
