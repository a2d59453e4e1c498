from django.urls import path

from audits import views
from audits.postings import views as postings

AUDIT = "audits/<str:name>"

urlpatterns = [
    path("new/audit/", views.choose_kind, name="new-audit"),
    path("new/audit/<slug:kind>/", views.create, name="new-audit-of"),
    path(f"{AUDIT}/", views.overview, name="audit"),
    path(f"{AUDIT}/progress/", views.progress, name="audit-progress"),
    path(f"{AUDIT}/change/", views.change, name="audit-change"),
    path(f"{AUDIT}/terms/", views.apply_plan, name="audit-terms"),
    path(f"{AUDIT}/data/", views.data, name="audit-data"),
    path(f"{AUDIT}/audit.toml", views.document, name="audit-document"),
    path(f"{AUDIT}/tables/<slug:table>.<slug:ending>", views.download, name="audit-table"),
    path(f"{AUDIT}/pasted/", postings.paste, name="audit-paste"),
    path(f"{AUDIT}/pasted/<int:pasted_id>/", postings.paste, name="audit-pasted"),
    path(f"{AUDIT}/pasted/<int:pasted_id>/waiting/", postings.waiting, name="audit-waiting"),
]
