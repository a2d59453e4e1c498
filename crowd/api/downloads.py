from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from crowd import downloads
from crowd.views.console import find_study
from foundation.web import api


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
        asked = api.validated(TableQuery, request, request.query_params)
        return downloads.table(request, study, table, ending, **asked)


class StudyImages(APIView):
    @extend_schema(operation_id="studies_images", responses=api.A_FILE)
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """The images that the study's tables name."""
        return downloads.images(request, find_study(request, name))
