from django.db.models import QuerySet
from django.http import Http404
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
from analysis.web import downloads, result_cache, uploads, visible
from analysis.web.analysis_request import AnalysisRequest
from analysis.web.api import requests, responses
from analysis.web.api.responses import AnalysisSerializer, FileSerializer, KindSerializer
from analysis.web.pack import PACK_KIND, builder
from crowd.views.console import find_study
from foundation.accounts import access
from foundation.accounts.project_choice import project_to_edit
from foundation.web import api
from foundation.web.api import A_FILE

STARTED = {200: AnalysisSerializer, 202: AnalysisSerializer}
HOW_IT_STARTS = (
    "202 while it is being computed: poll its `url` until its `state` is done or failed. "
    "200 if the same was asked before and the data has not changed."
)
PackBody = requests.settings(PACK_KIND)


class Kinds(viewsets.ViewSet):
    """The kinds of analysis, with their column roles and settings."""

    @extend_schema(responses=KindSerializer(many=True))
    def list(self, request: Request) -> Response:
        return Response(KindSerializer(kinds.by_name().values(), many=True).data)

    @extend_schema(responses=KindSerializer)
    def retrieve(self, request: Request, name: str) -> Response:
        """One kind's designs, roles and settings."""
        if name not in kinds.by_name():
            raise Http404
        return Response(KindSerializer(kinds.named(name)).data)


@extend_schema_view(
    retrieve=extend_schema(description="An uploaded table's name, size and hash."),
    destroy=extend_schema(description="Delete a table, with the analyses that read it."),
)
class Files(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Uploaded tables, the newest first."""

    serializer_class = FileSerializer
    parser_classes = [MultiPartParser]
    queryset = Upload.objects.none()

    def get_queryset(self) -> QuerySet[Upload]:
        return visible.uploads(self.request)

    @extend_schema(request=responses.NewFileSerializer, responses={201: FileSerializer})
    def create(self, request: Request) -> Response:
        """Upload a table, for analyses to read."""
        given = api.validated(responses.NewFileSerializer, request)
        project = project_to_edit(request, given.get("project"))
        upload = uploads.add(project, given["file"], by=request.user.get_username())
        return Response(FileSerializer(upload).data, 201)

    @extend_schema(responses=A_FILE)
    def content(self, request: Request, pk: int) -> HttpResponseBase:
        """The table as it was uploaded. For editors and owners."""
        return downloads.upload(request, self.get_object())

    def perform_destroy(self, upload: Upload) -> None:
        access.require_editor(self.request, upload.project)
        uploads.delete(upload, by=self.request.user.get_username())


@extend_schema_view(destroy=extend_schema(description="Delete a result. Its data stays."))
class Analyses(mixins.ListModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet):
    """Analyses and replication packs, the newest first."""

    serializer_class = responses.ListedAnalysisSerializer
    queryset = Run.objects.none()

    def get_queryset(self) -> QuerySet[Run]:
        runs = visible.runs(self.request).select_related("study")
        return runs.defer("outcome_json") if self.action == "list" else runs

    @extend_schema(responses=AnalysisSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        """An analysis's state and, once it is done, its results."""
        return _described(request, self.get_object(), while_pending=200)

    @extend_schema(responses=A_FILE)
    def file(self, request: Request, pk: int, name: str) -> HttpResponseBase:
        """A figure, a table or a pack, at the address that its analysis gives."""
        return downloads.kept_file(request, self.get_object(), name)

    def perform_destroy(self, run: Run) -> None:
        access.require_editor(self.request, run.project)
        result_cache.delete(run, by=self.request.user.get_username())


class Pack(APIView):
    @extend_schema(
        request=PackBody, responses=STARTED, description=f"{PACK_KIND.purpose} {HOW_IT_STARTS}"
    )
    def post(self, request: Request, name: str) -> Response:
        study = find_study(request, name)
        builder.check(study)
        order = AnalysisRequest(PACK_KIND, study, settings=api.validated(PackBody, request))
        if order.settings.get("free_text"):  # It would hold completion codes.
            access.require_editor(request, study.project)
        return _described(request, result_cache.ask(order))


def starter(kind: Kind) -> type[APIView]:
    """A view for each kind, so that the schema has its own settings."""
    body = requests.body(kind)

    class Start(APIView):
        @extend_schema(
            request=body, responses=STARTED, description=f"{kind.purpose} {HOW_IT_STARTS}"
        )
        def post(self, request: Request) -> Response:
            order = AnalysisRequest(kind, **api.validated(body, request))
            order.checked()
            # As on the Results tab, a viewer gets a study's analyses with their usual settings.
            if order.files or order.columns or order.settings:
                access.require_editor(request, order.project)
            return _described(request, result_cache.ask(order))

    return Start


def _described(request: Request, run: Run, while_pending: int = 202) -> Response:
    standing = result_cache.standing(run)
    described = AnalysisSerializer(standing.run, context={"request": request, "standing": standing})
    return Response(described.data, while_pending if standing.pending else 200)
