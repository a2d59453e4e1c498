from django.urls import path

from crowd.api.people import People
from crowd.api.studies import Designs, Studies, StudyImages, StudyTable

STUDY = "studies/<str:name>"
PERSON = f"{STUDY}/people/<str:pseudonym>"

urlpatterns = [
    path("designs/", Designs.as_view()),
    path("studies/", Studies.as_view({"get": "list", "post": "create"})),
    path(
        f"{STUDY}/",
        Studies.as_view({"get": "retrieve", "patch": "partial_update"}),
        name="api-study",
    ),
    path(f"{STUDY}/clone/", Studies.as_view({"post": "clone"})),
    path(f"{STUDY}/open/", Studies.as_view({"post": "open"})),
    path(f"{STUDY}/extend/", Studies.as_view({"post": "extend"})),
    path(f"{STUDY}/pause/", Studies.as_view({"post": "pause"})),
    path(f"{STUDY}/close/", Studies.as_view({"post": "close"})),
    path(f"{STUDY}/progress/", Studies.as_view({"get": "progress"})),
    path(f"{STUDY}/people/", People.as_view({"get": "list"})),
    path(f"{PERSON}/", People.as_view({"get": "retrieve"})),
    path(f"{PERSON}/exclude/", People.as_view({"post": "exclude"})),
    path(f"{PERSON}/restore/", People.as_view({"post": "restore"})),
    path(
        f"{STUDY}/tables/<slug:table>.<slug:ending>",
        StudyTable.as_view(),
        name="api-study-table",
    ),
    path(f"{STUDY}/images.zip", StudyImages.as_view()),
]
