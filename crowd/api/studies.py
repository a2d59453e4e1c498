from collections import Counter

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework import fields, mixins, viewsets
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from crowd.api import serializers
from crowd.api.serializers import StudySerializer
from crowd.models import Study
from crowd.studies import designs, lifecycle, pace
from crowd.views.console import download_images, editable_study, find_study, visible_studies
from foundation.web import api, downloads
from foundation.web.shortcuts import get_editable_project

DOCUMENT = {"design": "face-labelling", "labelling": {"collection": "photos", "quota": 100}}
EXAMPLE = OpenApiExample("Labelling", {"name": "faces", "document": DOCUMENT}, request_only=True)


class Designs(APIView):
    @extend_schema(responses={200: {"type": "array", "items": {"type": "string"}}})
    def get(self, request: Request) -> Response:
        """The presets that a study can start from."""
        return Response(designs.preset_names())


@extend_schema(responses=StudySerializer)
class Studies(mixins.ListModelMixin, viewsets.GenericViewSet):
    """The studies of your projects."""

    serializer_class = serializers.ListedStudySerializer
    queryset = Study.objects.none()

    def get_queryset(self) -> QuerySet[Study]:
        return visible_studies(self.request).order_by("pk")

    @extend_schema(responses=serializers.ListedStudySerializer(many=True))
    def list(self, request: Request, *args: object, **kwargs: object) -> Response:
        return super().list(request)

    def retrieve(self, request: Request, name: str) -> Response:
        """A study, with its document and its tables' URLs."""
        return self._respond(find_study(request, name))

    @extend_schema(
        request=serializers.NewStudy, responses={201: StudySerializer}, examples=[EXAMPLE]
    )
    def create(self, request: Request) -> Response:
        """Create a draft."""
        given = api.validate_request(serializers.NewStudy, request)
        project = get_editable_project(request, given.get("project"))
        study = lifecycle.create(given["name"], given["document"], project, by=self._by)
        return self._respond(study, 201)

    @extend_schema(request=serializers.StudyChange)
    def partial_update(self, request: Request, name: str) -> Response:
        """Change a draft's document."""
        study = editable_study(request, name)
        changes = api.validate_request(serializers.StudyChange, request)["document"]
        lifecycle.apply_changes(study, changes, by=self._by)
        return self._respond(study)

    @extend_schema(request=serializers.StudyName, responses={201: StudySerializer})
    def clone(self, request: Request, name: str) -> Response:
        """A new draft with this study's document, and none of its people."""
        study = editable_study(request, name)
        new_name = api.validate_request(serializers.StudyName, request)["name"]
        return self._respond(lifecycle.clone(study, new_name, by=self._by), 201)

    @extend_schema(request=None, responses={200: StudySerializer, 202: StudySerializer})
    def open(self, request: Request, name: str) -> Response:
        """Freeze the document and admit people.

        202 while a large study is being prepared: poll it until its `state` is open.
        """
        lifecycle.request_opening(study := editable_study(request, name), by=self._by)
        study.refresh_from_db()
        return self._respond(study, 200 if study.state == Study.State.OPEN else 202)

    @extend_schema(request=None, responses={200: StudySerializer, 202: StudySerializer})
    def extend(self, request: Request, name: str) -> Response:
        """Add the faces that were cropped since it opened. 202 if a job is doing so."""
        lifecycle.request_extension(study := editable_study(request, name), by=self._by)
        is_queued = lifecycle.prepare_study.rows(study.pk).exists()
        return self._respond(study, 202 if is_queued else 200)

    @extend_schema(request=None)
    def pause(self, request: Request, name: str) -> Response:
        """Admit nobody new. People who have started can continue."""
        lifecycle.pause(study := editable_study(request, name), by=self._by)
        return self._respond(study)

    @extend_schema(request=None)
    def close(self, request: Request, name: str) -> Response:
        """Assign no more work. People who have started can finish and get their code."""
        lifecycle.close(study := editable_study(request, name), by=self._by)
        return self._respond(study)

    @extend_schema(responses=serializers.StudyProgressSerializer)
    def progress(self, request: Request, name: str) -> Response:
        """The study's progress."""
        study = find_study(request, name)
        progress = study.design.progress(study)
        statuses = study.design.statuses(study.people.exclude(number=None))
        numbers = {key: getattr(progress, key) for key in ("done", "total", "changes")}
        described = {
            "state": study.state,
            **numbers,
            "faces": getattr(progress, "faces", {}),
            "people": Counter(statuses.values()),
            "lines": progress.lines(),
            "pace": pace.Pace(study),
        }
        return Response(serializers.StudyProgressSerializer(described).data)

    @property
    def _by(self) -> str:
        return self.request.user.get_username()

    def _respond(self, study: Study, status: int = 200) -> Response:
        return Response(StudySerializer(study, context={"request": self.request}).data, status)


class TableQuery(api.StrictSerializer):
    recruiter_ids = fields.BooleanField(
        default=False, help_text="Add them to the table of people. For editors and owners."
    )


class StudyTable(APIView):
    @extend_schema(
        operation_id="studies_table",
        parameters=[api.EXTENSION_PARAMETER, TableQuery],
        responses=api.FILE_RESPONSE,
    )
    def get(self, request: Request, name: str, table: str, ending: str) -> HttpResponseBase:
        """A study's table. A viewer's has no completion codes or reasons for exclusion."""
        study = find_study(request, name)
        asked = api.validate_request(TableQuery, request, request.query_params)
        return downloads.download_table(request, study, table, ending, **asked)


class StudyImages(APIView):
    @extend_schema(operation_id="studies_images", responses=api.FILE_RESPONSE)
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """The images that the study's tables name."""
        return download_images(request, name)
