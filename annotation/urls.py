from django.urls import path

from annotation import views

urlpatterns = [
    path("p/<slug:token>/answers", views.answer, name="answer"),
    path("p/<slug:token>/desk", views.current_desk, name="desk"),
    path("p/<slug:token>/faces/<int:task>.jpg", views.crop, name="task-crop"),
]
