from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

from facetally.api import views

urlpatterns = [
    path("schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("docs/", views.reference, name="api-reference"),
    path("projects/", views.Projects.as_view()),
    path("projects/<int:pk>/log/", views.Log.as_view()),
    path("", include("corpus.api")),
    path("", include("crowd.api.urls")),
    path("", include("analysis.web.api.urls")),
]
