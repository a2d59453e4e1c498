from django.contrib.auth.views import LogoutView
from django.urls import path

from foundation.accounts import project_views, views

PROJECT = "projects/<int:pk>"
MEMBER = f"{PROJECT}/members/<int:member_id>"

urlpatterns = [
    path("sign-in/", views.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", views.ChangePassword.as_view(), name="password"),
    path("welcome/<slug:token>/", views.welcome, name="welcome"),
    path("invitation/<slug:token>/", views.invitation, name="invitation"),
    path("projects/", project_views.create, name="project-create"),
    path(f"{PROJECT}/", project_views.members, name="project"),
    path(f"{PROJECT}/name/", project_views.rename, name="project-rename"),
    path(f"{PROJECT}/invitations/", project_views.invite, name="project-invite"),
    path(
        f"{PROJECT}/invitations/<int:invitation_id>/cancel/",
        project_views.cancel_invitation,
        name="invitation-cancel",
    ),
    path(f"{MEMBER}/role/", project_views.change_role, name="member-role"),
    path(f"{MEMBER}/remove/", project_views.remove_member, name="member-remove"),
    path(f"{PROJECT}/log/", project_views.log, name="project-log"),
    path(f"{PROJECT}/log.<slug:ending>", project_views.download_log, name="project-log-table"),
]
