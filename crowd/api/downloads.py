from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from crowd import exports
from crowd.views.console import find_study
from foundation import access, api, audit, zips
from foundation.tables import writing


class TableQuery(api.Strict):
    recruiter_ids = serializers.BooleanField(
        default=False, help_text="Add them to the table of people. For editors and owners."
    )


class StudyTable(APIView):
    @extend_schema(
        operation_id="studies_table", parameters=[api.ENDING, TableQuery], responses=api.A_FILE
    )
    def get(self, request: Request, name: str, table: str, ending: str) -> HttpResponseBase:
        """A study's table. A viewer's has no completion codes or reasons for exclusion."""
        study = find_study(request, name)
        if table not in exports.table_names(study):
            raise Http404
        if ids := api.validated(TableQuery, request, request.query_params)["recruiter_ids"]:
            access.require_editor(request, study.project)
        codes = access.can_edit(request.user, study.project)
        rows = exports.table(study, table, recruiter_ids=ids, codes=codes)
        response = writing.download(rows, f"{name}-{table}.{ending}")
        detail = f"{table}.{ending}" + (", with recruiter ids" if ids else "")
        audit.record_export(request, study.project, name, detail)
        return response


class StudyImages(APIView):
    @extend_schema(operation_id="studies_images", responses=api.A_FILE)
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """The images that the study's tables name."""
        study = find_study(request, name)
        audit.record_export(request, study.project, name, "images.zip")
        return zips.download(exports.images(study), f"{name}-images.zip")
