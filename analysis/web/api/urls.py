from django.urls import path

from analysis import kinds
from analysis.web.api.views import Analyses, Files, Kinds, Pack, start_view

urlpatterns = [
    path("kinds/", Kinds.as_view({"get": "list"})),
    path("kinds/<slug:name>/", Kinds.as_view({"get": "retrieve"})),
    *(
        path(f"kinds/{name}/analyses/", start_view(kind).as_view())
        for name, kind in kinds.all_kinds().items()
    ),
    path("files/", Files.as_view({"get": "list", "post": "create"})),
    path("files/<int:pk>/", Files.as_view({"get": "retrieve", "delete": "destroy"})),
    path("files/<int:pk>/content/", Files.as_view({"get": "content"})),
    path("analyses/", Analyses.as_view({"get": "list"})),
    path(
        "analyses/<int:pk>/",
        Analyses.as_view({"get": "retrieve", "delete": "destroy"}),
        name="api-analysis",
    ),
    path("analyses/<int:pk>/files/<str:name>", Analyses.as_view({"get": "file"})),
    path("studies/<str:name>/pack/", Pack.as_view()),
]
