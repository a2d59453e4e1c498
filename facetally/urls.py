from django.urls import include, path

from facetally.views import health, jobs, sections, spending, tokens

urlpatterns = [
    path("", include("annotation.urls")),  # Routes are tried in order, and these are the busiest.
    path("", sections.home, name="home"),
    path("images/", sections.images, name="images"),
    path("studies/", sections.studies, name="studies"),
    path("people/", sections.people, name="people"),
    path("team/", sections.team, name="team"),
    path("spending/", spending.overview, name="spending"),
    path("results/", sections.results, name="results"),
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("", include("foundation.accounts.urls")),
    path("projects/<int:pk>/jobs/", jobs.failed, name="project-jobs"),
    path("projects/<int:pk>/jobs/<int:job_id>/", jobs.act, name="project-job"),
    path("tokens/", tokens.token_list, name="tokens"),
    path("tokens/<int:token_id>/revoke/", tokens.revoke_token, name="revoke-token"),
    path("api/", include("facetally.api.urls")),
    path("", include("facetally.views.deletion")),
    path("", include("experiments.urls")),
    path("", include("audits.urls")),
    path("", include("annotation.machine.urls")),
    path("", include("crowd.urls")),
    path("", include("corpus.urls")),
    path("", include("corpus.gathering.urls")),
    path("", include("analysis.web.urls")),
]
