from django.urls import path

from experiments.views import console, participants, preview

STUDY = "studies/<str:name>"

urlpatterns = [
    path("p/<slug:token>/step", participants.answer, name="step"),
    path("p/<slug:token>/uploads", participants.upload, name="upload"),
    path("p/<slug:token>/uploads/<int:upload_id>.jpg", participants.own_image, name="own-upload"),
    path(f"{STUDY}/preview/<slug:arm>/", preview.step, name="preview"),
    path(f"{STUDY}/preview/<slug:arm>/uploads", preview.upload, name="preview-upload"),
    path(f"{STUDY}/balance/", console.balance_page, name="study-balance"),
    path(f"{STUDY}/uploads/", console.uploads, name="study-uploads"),
    path(f"{STUDY}/uploads/review/", console.review, name="review-uploads"),
    path(f"{STUDY}/uploads/<int:upload_id>/remove/", console.take_down, name="take-down-upload"),
    path(f"{STUDY}/uploads/coders/", console.coders, name="label-uploads"),
    path(f"{STUDY}/uploads/<int:upload_id>.jpg", console.image, name="study-upload"),
]
