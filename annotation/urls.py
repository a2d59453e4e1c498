from django.urls import path

from annotation import preview, report_views, views
from annotation.importing.views import import_page
from annotation.quality import console, practice_views

PREVIEW = "studies/<str:name>/preview-desk/"

urlpatterns = [
    path("p/<slug:token>/answers", views.answer, name="answer"),
    path("p/<slug:token>/faces/<int:task>.jpg", views.crop, name="task-crop"),
    path("studies/<str:name>/import/", import_page, name="study-import"),
    path(PREVIEW, preview.desk_page, name="preview-desk"),
    path(f"{PREVIEW}answers", preview.answer, name="preview-answer"),
    path(f"{PREVIEW}desk", preview.current_desk, name="preview-current-desk"),
    path(f"{PREVIEW}faces/<int:task>.jpg", preview.picture, name="preview-picture"),
    path("p/<slug:token>/desk", views.current_desk, name="desk"),
    path("p/<slug:token>/practice/<int:rank>/", practice_views.answer, name="practice"),
    path("p/<slug:token>/practice/<int:rank>.jpg", practice_views.crop, name="practice-crop"),
    path("studies/<str:name>/quality/", console.overview, name="study-quality"),
    path("studies/<str:name>/quality/known-faces/", console.change_known, name="study-known"),
    path("studies/<str:name>/people/<int:number>/", console.coder, name="study-coder"),
    path(
        "studies/<str:name>/people/<int:number>/dismiss-reports/",
        report_views.dismiss,
        name="dismiss-reports",
    ),
    path("reports/", report_views.report_list, name="reports"),
    path("reports/decide/", report_views.decide_many, name="decide-reports"),
    path("reports/<int:report_id>/", report_views.decide_one, name="decide-report"),
]
