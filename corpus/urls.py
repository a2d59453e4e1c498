from django.urls import path

from corpus import views

urlpatterns = [
    path("collections/<str:name>/", views.collection, name="collection"),
    path(
        "collections/<str:name>/<slug:table>.<slug:ending>", views.download, name="collection-table"
    ),
    path("crops/<int:face_id>.jpg", views.crop, name="crop"),
    path("images/<int:image_id>.jpg", views.photograph, name="photograph"),
    path("reports/", views.report_list, name="reports"),
    path("reports/<int:report_id>/", views.decide_report, name="decide-report"),
]
