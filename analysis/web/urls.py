from django.urls import path

from analysis.web.views import matches, pages

RUN = "analyses/<int:pk>"

urlpatterns = [
    path("studies/<str:name>/results/", pages.study_results, name="study-results"),
    path("studies/<str:name>/results/<slug:kind>/", pages.study_kind, name="study-kind"),
    path("studies/<str:name>/pack/", pages.study_pack, name="study-pack"),
    path("audits/<str:name>/results/", pages.audit_results, name="audit-results"),
    path(
        "collections/<str:name>/results/<slug:kind>/", pages.collection_kind, name="collection-kind"
    ),
    path("analyses/", pages.index, name="analyses"),
    path("analyses/new/<slug:kind>/", pages.start, name="analysis-start"),
    path(f"{RUN}/", pages.run_page, name="run"),
    path(f"{RUN}/part/", pages.run_part, name="run-part"),
    path(f"{RUN}/preview/", pages.preview, name="run-preview"),
    path(f"{RUN}/review/", matches.review, name="run-review"),
    path(f"{RUN}/delete/", pages.delete_run, name="run-delete"),
    path(f"{RUN}/numbers.json", pages.run_numbers, name="run-numbers"),
    path(f"{RUN}/files/<str:name>", pages.run_file, name="run-file"),
    path("files/<int:pk>/", pages.upload, name="upload"),
    path("files/<int:pk>/delete/", pages.delete_upload, name="upload-delete"),
]
