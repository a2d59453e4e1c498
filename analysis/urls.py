from django.urls import path

from analysis import views

urlpatterns = [
    path("studies/<str:name>/results/", views.results, name="study-results"),
    path("studies/<str:name>/results/part/", views.results_part, name="study-results-part"),
    path("studies/<str:name>/figures/<str:file>", views.figure, name="study-figure"),
]
