from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, viewsets
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from analysis import kinds
from analysis.interface import Kind
from analysis.models import Run, Upload
from analysis.web import access, result_cache, uploads
from analysis.web.analysis_request import AnalysisRequest
from analysis.web.api import requests, responses
from analysis.web.api.responses import AnalysisSerializer, FileSerializer, KindSerializer
from analysis.web.pack import PACK_KIND, builder
from crowd.views.console import find_study
from foundation.accounts.access import require_editor
from foundation.web import api
from foundation.web.api import FILE_RESPONSE
from foundation.web.shortcuts import get_editable_project

STARTED = {200: AnalysisSerializer, 202: AnalysisSerializer}
STATUS_HELP = (
    "202 while it is being computed: poll its `url` until its `state` is done or failed. "
    "200 if the same request was made before and the data has not changed."
)
PackBody = requests.settings_serializer(PACK_KIND)


class Kinds(viewsets.ViewSet):
    """The kinds of analysis, with their column roles and settings."""

    @extend_schema(responses=KindSerializer(many=True))
    def list(self, request: Request) -> Response:
        return Response(KindSerializer(kinds.all_kinds().values(), many=True).data)

    @extend_schema(responses=KindSerializer)
    def retrieve(self, request: Request, name: str) -> Response:
        """One kind's designs, roles and settings."""
        return Response(KindSerializer(access.find_kind(name)).data)


@extend_schema_view(
    retrieve=extend_schema(description="An uploaded table's name, size and hash."),
    destroy=extend_schema(description="Delete a table, with the analyses that read it."),
)
class Files(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Uploaded tables, newest first."""

    serializer_class = FileSerializer
    parser_classes = [MultiPartParser]
    queryset = Upload.objects.none()

    def get_queryset(self) -> QuerySet[Upload]:
        return access.visible_uploads(self.request)

    @extend_schema(request=responses.NewFileSerializer, responses={201: FileSerializer})
    def create(self, request: Request) -> Response:
        """Upload a table, for analyses to read."""
        given = api.validate_request(responses.NewFileSerializer, request)
        project = get_editable_project(request, given.get("project"))
        upload = uploads.add(project, given["file"], by=request.user.get_username())
        return Response(FileSerializer(upload).data, 201)

    @extend_schema(responses=FILE_RESPONSE)
    def content(self, request: Request, pk: int) -> HttpResponseBase:
        """The table as it was uploaded. For editors and owners."""
        return access.download_upload(request, self.get_object())

    def perform_destroy(self, upload: Upload) -> None:
        require_editor(self.request, upload.project)
        uploads.delete(upload, by=self.request.user.get_username())


@extend_schema_view(destroy=extend_schema(description="Delete a result. Its data is not deleted."))
class Analyses(mixins.ListModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet):
    """Analyses and replication packs, newest first."""

    serializer_class = responses.ListedAnalysisSerializer
    queryset = Run.objects.none()

    def get_queryset(self) -> QuerySet[Run]:
        runs = access.visible_runs(self.request).select_related("study")
        return runs.defer("outcome_json") if self.action == "list" else runs

    @extend_schema(responses=AnalysisSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        """An analysis's state and, once it is done, its results."""
        return _run_response(request, self.get_object(), while_pending=200)

    @extend_schema(responses=FILE_RESPONSE)
    def file(self, request: Request, pk: int, name: str) -> HttpResponseBase:
        """A figure, a table or a pack, at the URL that its analysis gives."""
        return access.download_result(request, self.get_object(), name)

    def perform_destroy(self, run: Run) -> None:
        require_editor(self.request, run.project)
        result_cache.delete(run, by=self.request.user.get_username())


class Pack(APIView):
    @extend_schema(
        request=PackBody, responses=STARTED, description=f"{PACK_KIND.purpose} {STATUS_HELP}"
    )
    def post(self, request: Request, name: str) -> Response:
        study = find_study(request, name)
        builder.check_is_opened(study)
        analysis = AnalysisRequest(
            PACK_KIND, study, settings=api.validate_request(PackBody, request)
        )
        access.require_permission(request, analysis)
        return _run_response(request, result_cache.request_run(analysis))


def start_view(kind: Kind) -> type[APIView]:
    """A view for each kind, so that the schema has its own settings."""
    body = requests.body_serializer(kind)

    class Start(APIView):
        @extend_schema(request=body, responses=STARTED, description=f"{kind.purpose} {STATUS_HELP}")
        def post(self, request: Request) -> Response:
            analysis = AnalysisRequest(kind, **api.validate_request(body, request))
            analysis.validate()
            # As on the Results tab, a viewer gets a study's analyses with their default settings.
            if analysis.files or analysis.more or analysis.columns or analysis.settings:
                require_editor(request, analysis.project)
            return _run_response(request, result_cache.request_run(analysis))

    return Start


def _run_response(request: Request, run: Run, while_pending: int = 202) -> Response:
    status = result_cache.get_status(run)
    serializer = AnalysisSerializer(status, context={"request": request})
    return Response(serializer.data, while_pending if status.is_pending else 200)
