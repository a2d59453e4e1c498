from django.urls import path

from annotation import views
from annotation.importing.views import import_page

urlpatterns = [
    path("studies/<str:name>/import/", import_page, name="study-import"),
    path("p/<slug:token>/answers", views.answer, name="answer"),
    path("p/<slug:token>/desk", views.current_desk, name="desk"),
    path("p/<slug:token>/faces/<int:task>.jpg", views.crop, name="task-crop"),
]
