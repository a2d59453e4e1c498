from django.urls import path

from annotation.machine import views

MACHINE = "collections/<str:name>/machine/"

urlpatterns = [
    path(MACHINE, views.overview, name="machine"),
    path(f"{MACHINE}activity/", views.activity, name="machine-activity"),
    path(f"{MACHINE}review/", views.review_next, name="review-next"),
    path("images/<int:image_id>/review/", views.review, name="review-image"),
]
