from django.urls import include, path

from facetally import health, job_views, spending_views, token_views, views

urlpatterns = [
    path("", include("annotation.urls")),  # Routes are tried in order, and these are the busiest.
    path("", views.home, name="home"),
    path("images/", views.images, name="images"),
    path("studies/", views.studies, name="studies"),
    path("people/", views.people, name="people"),
    path("team/", views.team, name="team"),
    path("spending/", spending_views.overview, name="spending"),
    path("results/", views.results, name="results"),
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("", include("foundation.urls")),
    path("projects/<int:pk>/jobs/", job_views.failed, name="project-jobs"),
    path("projects/<int:pk>/jobs/<int:job_id>/", job_views.act, name="project-job"),
    path("tokens/", token_views.token_list, name="tokens"),
    path("tokens/<int:token_id>/revoke/", token_views.revoke_token, name="revoke-token"),
    path("api/", include("facetally.api.urls")),
    path("", include("facetally.deletion_views")),
    path("", include("experiments.urls")),
    path("", include("audits.urls")),
    path("", include("annotation.machine.urls")),
    path("", include("crowd.urls")),
    path("", include("corpus.urls")),
    path("", include("corpus.gathering.urls")),
    path("", include("analysis.urls")),
]
