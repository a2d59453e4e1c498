from django.urls import path

from crowd.recruiters.prolific import views

urlpatterns = [
    path("", views.tab, name="prolific"),
    path("accounts/", views.account_list, name="accounts"),
    path("accounts.<slug:ending>", views.download_accounts, name="accounts-table"),
    path("draft/", views.draft, name="prolific-draft"),
    path("attach/", views.attach, name="prolific-attach"),
    path("change/", views.change, name="prolific-change"),
    path("sync/", views.sync, name="prolific-sync"),
    path("approve/", views.approve, name="prolific-approve"),
    path("refuse/", views.refuse, name="prolific-refuse"),
    path("bonus/", views.bonus, name="prolific-bonus"),
    path("release/", views.release, name="prolific-release"),
    path("demographics/", views.import_demographics, name="prolific-demographics"),
]
