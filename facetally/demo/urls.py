from django.urls import include, path

from facetally.demo import views

urlpatterns = [
    path("", include("facetally.urls")),
    path("demo/", views.tour, name="demo"),
    path("demo/enter/<slug:key>/", views.enter, name="demo-enter"),
    path("demo/try/<slug:name>/", views.take_part, name="demo-try"),
]
