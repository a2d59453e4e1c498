from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from facetally import views
from foundation.views import welcome

urlpatterns = [
    path("", views.home, name="home"),
    path("sign-in/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("welcome/<slug:token>/", welcome, name="welcome"),
    path("api/", include("facetally.api.urls")),
    path("", include("experiments.urls")),
    path("", include("annotation.urls")),
    path("", include("crowd.urls")),
    path("", include("corpus.urls")),
    path("", include("analysis.urls")),
]
