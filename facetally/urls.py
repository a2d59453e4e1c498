from django.urls import include, path

from facetally import views

urlpatterns = [
    path("", views.home, name="home"),
    path("", include("foundation.urls")),
    path("api/", include("facetally.api.urls")),
    path("", include("experiments.urls")),
    path("", include("annotation.urls")),
    path("", include("crowd.urls")),
    path("", include("corpus.urls")),
    path("", include("analysis.urls")),
]
