from facetally import tokens
from foundation.accounts import invitations, projects, researchers
from foundation.models import Researcher, Role


def add(secret):
    project = secret.project = researchers.default_project()
    team = [Researcher.objects.create_user(f"hidden-{role}") for role in Role.values]
    for account, role in zip(team, Role.values, strict=True):
        project.members.add(account, through_defaults={"role": role})
    secret.owner, editor, secret.viewer = team
    projects.rename(project, "hidden-project", by=secret.owner)
    secret.outsider = Researcher.objects.create_user("outsider", may_spend=True)
    secret.other_project = projects.create("Other", secret.outsider)

    invitation = invitations.issue(project, "editor", by=secret.owner, note="hidden-note")
    links = [link.split("/")[2] for link in (invitation, researchers.issue_link(secret.owner))]
    secret.private |= {*links, tokens.issue(secret.owner, "private-token")}
    secret.fields["role"] = "viewer"
    secret.values |= {
        "invitation/<token>": links[:1],
        "welcome/<token>": links[1:],
        "projects/<pk>": [project.pk],
        "<invitation_id>": [project.invitations.get().pk],
        "<member_id>": [editor.pk],
        "<token_id>": [secret.owner.apitoken_set.get().pk],
    }
