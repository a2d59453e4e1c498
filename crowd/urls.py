from django.urls import include, path

from crowd.views import console, drafts, preview, recruitment, workers

PERSON = "studies/<str:name>/people/<int:number>"

urlpatterns = [
    path("join/<slug:token>/", workers.arrive, name="arrive"),
    path("p/<slug:token>/", workers.person_page, name="person"),
    path("p/<slug:token>/withdraw/", workers.withdraw, name="withdraw"),
    path("studies/<str:name>/", console.overview, name="study"),
    path("new/study/", drafts.choose_preset, name="new-study"),
    path("new/study/<slug:preset>/", drafts.create, name="new-study-of"),
    path("studies/<str:name>/edit/", drafts.edit, name="study-edit"),
    path("studies/<str:name>/clone/", drafts.clone, name="study-clone"),
    path("studies/<str:name>/as-worker/<slug:page>/", preview.shared_page, name="as-worker"),
    path("studies/<str:name>/preparing/", console.preparing, name="study-preparing"),
    path("studies/<str:name>/progress/", console.progress, name="study-progress"),
    path("studies/<str:name>/state/", console.change_state, name="study-state"),
    path("studies/<str:name>/people/", console.people_list, name="study-people"),
    path(f"{PERSON}/exclude/", console.change_exclusion, {"exclude": True}, name="exclude"),
    path(f"{PERSON}/restore/", console.change_exclusion, {"exclude": False}, name="restore"),
    path(f"{PERSON}/erase/", recruitment.erase, name="erase"),
    path("studies/<str:name>/people/erase/", recruitment.erase_by_id, name="erase-by-id"),
    path("studies/<str:name>/recruiting/", recruitment.recruiting, name="study-recruiting"),
    path("studies/<str:name>/recruiting/links/", recruitment.issue_links, name="personal-links"),
    path(
        "studies/<str:name>/recruiting/links.csv",
        recruitment.download_links,
        name="personal-links-file",
    ),
    path("studies/<str:name>/prolific/", include("crowd.recruiters.prolific.urls")),
    path("studies/<str:name>/data/", console.data, name="study-data"),
    path("studies/<str:name>/study.toml", console.document, name="study-document"),
    path("studies/<str:name>/images.zip", console.download_images, name="study-images"),
    path("studies/<str:name>/<slug:table>.<slug:ending>", console.download, name="study-table"),
]
