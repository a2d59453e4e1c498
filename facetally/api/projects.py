from django.db.models import QuerySet
from rest_framework import generics, serializers

from foundation.models import Membership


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
