from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from rest_framework import generics, serializers

from foundation.accounts import audit_log
from foundation.models import AuditEvent, Membership
from foundation.web.middleware import CONTENT_POLICY
from foundation.web.shortcuts import find_project


class ProjectSerializer(serializers.ModelSerializer):
    id = serializers.IntegerField(source="project_id")
    name = serializers.CharField(source="project.name")

    class Meta:
        model = Membership
        fields = ["id", "name", "role"]


class Projects(generics.ListAPIView):
    """Your projects, with your role in each."""

    serializer_class = ProjectSerializer
    queryset = Membership.objects.none()

    def get_queryset(self) -> QuerySet[Membership]:
        own = Membership.objects.filter(researcher=self.request.user.pk or 0)
        return own.select_related("project").order_by("project")


class EventSerializer(serializers.ModelSerializer):
    at = serializers.SerializerMethodField(help_text="In ISO 8601. A viewer gets only the day.")

    class Meta:
        model = AuditEvent
        fields = list(audit_log.COLUMNS)

    def get_at(self, event: Any) -> str:
        return serializers.DateTimeField().to_representation(event.when)


class Log(generics.ListAPIView):
    """A project's audit log, oldest first."""

    serializer_class = EventSerializer
    queryset = AuditEvent.objects.none()

    def get_queryset(self) -> QuerySet[AuditEvent]:
        return audit_log.events(find_project(self.request, self.kwargs["pk"]), self.request.user)


def reference(request: HttpRequest) -> HttpResponse:
    """The OpenAPI schema as a page. Swagger UI comes from our own static files."""
    response = render(request, "api/reference.html")
    # Swagger UI's stylesheet holds its icons.
    response["Content-Security-Policy"] = f"{CONTENT_POLICY}; img-src 'self' data:"
    return response
