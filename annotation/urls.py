from django.urls import path

from annotation.importing.views import import_page
from annotation.views import coder, preview, quality, reports

PREVIEW = "studies/<str:name>/preview-desk/"

urlpatterns = [
    path("p/<slug:token>/answers", coder.answer, name="answer"),
    path("p/<slug:token>/faces/<int:task>.jpg", coder.crop, name="task-crop"),
    path("studies/<str:name>/import/", import_page, name="study-import"),
    path(PREVIEW, preview.desk_page, name="preview-desk"),
    path(f"{PREVIEW}answers", preview.answer, name="preview-answer"),
    path(f"{PREVIEW}desk", preview.current_desk, name="preview-current-desk"),
    path(f"{PREVIEW}faces/<int:task>.jpg", preview.picture, name="preview-picture"),
    path("p/<slug:token>/desk", coder.current_desk, name="desk"),
    path("p/<slug:token>/practice/<int:rank>/", coder.answer_practice, name="practice"),
    path("p/<slug:token>/practice/<int:rank>.jpg", coder.practice_crop, name="practice-crop"),
    path("studies/<str:name>/quality/", quality.overview, name="study-quality"),
    path("studies/<str:name>/quality/known-faces/", quality.change_known, name="study-known"),
    path("studies/<str:name>/people/<int:number>/", quality.coder, name="study-coder"),
    path(
        "studies/<str:name>/people/<int:number>/dismiss-reports/",
        reports.dismiss,
        name="dismiss-reports",
    ),
    path("reports/", reports.report_list, name="reports"),
    path("reports/decide/", reports.decide_many, name="decide-reports"),
    path("reports/<int:report_id>/", reports.decide_one, name="decide-report"),
]
