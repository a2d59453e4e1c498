"""Collections and their faces in the REST API."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, mixins, pagination, serializers, viewsets
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from corpus import upload_jobs
from corpus.cropping import crop_jobs
from corpus.models import Collection, Face, ImageOccurrence, Intake
from corpus.moderation import bad_crops, visibility
from corpus.views import collections
from corpus.views.collections import find_collection, find_editable, visible_collections
from foundation import names
from foundation.files import storage
from foundation.tables import catalog
from foundation.web import api, links
from foundation.web.shortcuts import get_editable_project

UPLOADS_SHOWN = 10


class ListedCollectionSerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField()

    class Meta:
        model = Collection
        fields = [
            *("name", "url", "project", "detector", "thorough", "created_at"),
            *("image_count", "cropped_count", "faceless_count", "face_count", "discarded_count"),
        ]

    def get_url(self, collection: Collection) -> str:
        url = reverse("api-collection", args=[collection.name])
        return links.absolute_url(url, self.context["request"])


class IntakeSerializer(serializers.ModelSerializer):
    outcome = serializers.SerializerMethodField(help_text="Empty while it is being added.")

    class Meta:
        model = Intake
        fields = ["title", "done", "total", "failed", "outcome"]

    def get_outcome(self, intake: Intake) -> str:
        return intake.outcome or upload_jobs.job_error(intake)


class CollectionSerializer(ListedCollectionSerializer):
    busy = serializers.SerializerMethodField(help_text="While images are added or cropped.")
    uploads = serializers.SerializerMethodField(help_text="The latest, newest first.")
    crop_errors = serializers.SerializerMethodField()
    tables = serializers.SerializerMethodField(help_text="Each table's CSV URL.")

    class Meta:
        model = Collection
        fields = [
            *ListedCollectionSerializer.Meta.fields,
            *("busy", "uploads", "crop_errors", "tables"),
        ]

    def get_busy(self, collection: Collection) -> bool:
        return self.context["busy"]

    @extend_schema_field(IntakeSerializer(many=True))
    def get_uploads(self, collection: Collection) -> Any:
        return IntakeSerializer(collection.intakes.order_by("-pk")[:UPLOADS_SHOWN], many=True).data

    def get_crop_errors(self, collection: Collection) -> list[str]:
        return crop_jobs.job_errors(collection)

    def get_tables(self, collection: Collection) -> dict[str, str]:
        url = self.get_url(collection)
        return {name: f"{url}tables/{name}.csv" for name in catalog.list_tables(collection)}


class ImageUpload(api.StrictSerializer):
    """Images for a collection, which is created if it is new."""

    name = serializers.CharField(max_length=names.MAX_LENGTH)
    project = api.ProjectField()
    file = serializers.FileField(help_text="A zip, whose folders are categories, or one image.")
    table = serializers.FileField(required=False, help_text="Its files' categories.")
    thorough = serializers.BooleanField(
        default=None, allow_null=True, help_text="Search a new collection for small faces too."
    )


class FaceChange(api.StrictSerializer):
    """Faces of other collections are ignored."""

    faces = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**63 - 1), max_length=1000
    )
    discarded = serializers.BooleanField(default=True, help_text="False restores them.")


class Collections(mixins.ListModelMixin, viewsets.GenericViewSet):
    """The collections of your projects."""

    serializer_class = ListedCollectionSerializer
    queryset = Collection.objects.none()

    def get_queryset(self) -> QuerySet[Collection]:
        return visible_collections(self.request).order_by("pk")

    @extend_schema(responses=CollectionSerializer)
    def retrieve(self, request: Request, name: str) -> Response:
        """A collection, with its latest uploads and its tables' URLs."""
        return self._respond(find_collection(request, name))

    @extend_schema(request=ImageUpload, responses={202: CollectionSerializer})
    def create(self, request: Request) -> Response:
        """Upload images, to be added and cropped. Poll the `url` until `busy` is false."""
        data = api.validate_request(ImageUpload, request)
        existing = self.get_queryset().filter(name=data["name"]).first()
        project = get_editable_project(
            request, data.get("project", existing and existing.project_id)
        )
        by, table = request.user.get_username(), data.get("table")
        if existing and data["thorough"] not in (None, existing.thorough):
            problem = f"'{existing.name}' uses the other setting, which applies to all its images."
            raise serializers.ValidationError({"thorough": [problem]})
        intake = upload_jobs.receive_upload(
            project, data["name"], [data["file"]], table, by=by, thorough=bool(data["thorough"])
        )
        return self._respond(intake.collection, 202)

    @extend_schema(request=None, responses={202: CollectionSerializer})
    def crop(self, request: Request, name: str) -> Response:
        """Crop the remaining images, and retry what has failed."""
        collection = find_editable(request, name)
        upload_jobs.retry(collection)
        return self._respond(collection, 202)

    @extend_schema(request=FaceChange, responses=CollectionSerializer)
    def discard(self, request: Request, name: str) -> Response:
        """Discard bad crops from every study and its results, or restore them."""
        collection = find_editable(request, name)
        data, by = api.validate_request(FaceChange, request), request.user.get_username()
        bad_crops.set_discarded(collection, data["faces"], data["discarded"], by=by)
        return self._respond(collection)

    def _respond(self, collection: Collection, status: int = 200) -> Response:
        context = {"request": self.request, "busy": upload_jobs.refresh_status(collection)}
        return Response(CollectionSerializer(collection, context=context).data, status)


class OccurrenceSerializer(serializers.ModelSerializer):
    class Meta:
        model = ImageOccurrence
        fields = ["file", "category"]


class FaceSerializer(serializers.ModelSerializer):
    image = serializers.CharField(source="image.sha256")
    visibility = serializers.CharField(source="image.visibility")
    places = OccurrenceSerializer(source="image.occurrences", many=True)
    crop = serializers.SerializerMethodField(help_text="The URL of its JPEG.")

    class Meta:
        model = Face
        fields = [
            *("id", "x", "y", "w", "h", "score", "discarded"),
            *("image", "visibility", "places", "crop"),
        ]

    def get_crop(self, face: Face) -> str:
        url = reverse("api-crop", args=[self.context["view"].kwargs["name"], face.pk])
        return links.absolute_url(url, self.context["request"])


class FacePagination(pagination.CursorPagination):
    """The last page costs the same as the first."""

    ordering = "pk"
    page_size, max_page_size = 100, 1000
    page_size_query_param = "page_size"
    offset_cutoff = 0


class Faces(generics.ListAPIView):
    """A collection's faces, in order of id."""

    serializer_class = FaceSerializer
    pagination_class = FacePagination
    queryset = Face.objects.none()

    def get_queryset(self) -> QuerySet[Face]:
        faces = find_collection(self.request, self.kwargs["name"]).faces
        return faces.select_related("image").prefetch_related("image__occurrences")

    def paginate_queryset(self, queryset: Any) -> Any:
        try:
            return super().paginate_queryset(queryset)
        except ValueError:  # A cursor whose position is not a number.
            raise Http404 from None


class Crop(APIView):
    @extend_schema(operation_id="collections_face_crop", responses=api.FILE_RESPONSE)
    def get(self, request: Request, name: str, face_id: int) -> HttpResponseBase:
        """A face's crop, unless it is discarded or its image is hidden."""
        faces = find_collection(request, name).faces.filter(visibility.shown_faces())
        face = get_object_or_404(faces, pk=face_id)
        return storage.jpeg_response(face.crop)


class CollectionTable(APIView):
    @extend_schema(
        operation_id="collections_table",
        parameters=[api.EXTENSION_PARAMETER],
        responses=api.FILE_RESPONSE,
    )
    def get(self, request: Request, name: str, table: str, ending: str) -> HttpResponseBase:
        """A collection's table: faces, places or rejected."""
        return collections.download(request, name, table, ending)


COLLECTION = "collections/<str:name>"
urlpatterns = [
    path(
        "collections/",
        Collections.as_view({"get": "list", "post": "create"}, parser_classes=[MultiPartParser]),
    ),
    path(f"{COLLECTION}/", Collections.as_view({"get": "retrieve"}), name="api-collection"),
    path(f"{COLLECTION}/crop/", Collections.as_view({"post": "crop"})),
    path(f"{COLLECTION}/discard/", Collections.as_view({"post": "discard"})),
    path(f"{COLLECTION}/faces/", Faces.as_view()),
    path(f"{COLLECTION}/faces/<int:face_id>.jpg", Crop.as_view(), name="api-crop"),
    path(f"{COLLECTION}/tables/<slug:table>.<slug:ending>", CollectionTable.as_view()),
]
