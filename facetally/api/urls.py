from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

from facetally.api import reference
from facetally.api.projects import Log, Projects

urlpatterns = [
    path("schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("docs/", reference.page, name="api-reference"),
    path("projects/", Projects.as_view()),
    path("projects/<int:pk>/log/", Log.as_view()),
    path("", include("corpus.api")),
    path("", include("crowd.api.urls")),
    path("", include("analysis.web.api.urls")),
]
