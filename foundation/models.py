from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from foundation.db import fields


class Researcher(AbstractUser):
    may_spend = models.BooleanField(
        db_default=False, default=False, help_text="Granted by the first owner, who always has it."
    )


class Project(models.Model):
    """Collections and studies belong to a project, and only its members see them."""

    name = fields.TextField(max_length=100)
    members = models.ManyToManyField(Researcher, through="Membership", related_name="projects")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.pk])


class Role(models.TextChoices):
    OWNER = "owner"
    EDITOR = "editor"
    VIEWER = "viewer"


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    researcher = models.ForeignKey(Researcher, models.CASCADE)
    # A member who joins without an invitation is the project's creator.
    role = models.CharField(max_length=10, choices=Role, default=Role.OWNER)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "researcher"], name="one_membership"),
            models.CheckConstraint(condition=Q(role__in=Role.values), name="a_known_role"),
        ]


class Invitation(models.Model):
    """Lets its holder join a project, once, with a new account or their own."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    token_hash = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=10, choices=Role)
    note = fields.TextField(blank=True, help_text="Who it is for.")
    invited_by = models.ForeignKey(Researcher, models.CASCADE)
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(role__in=[Role.EDITOR, Role.VIEWER]), name="no_link_makes_an_owner"
            )
        ]


class AuditEvent(models.Model):
    """Who did what in a project. Names are stored as text, so an event outlives its subject."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="audit_events")
    at = models.DateTimeField(default=timezone.now)
    by = fields.TextField()
    action = fields.TextField()
    subject = fields.TextField()
    detail = fields.TextField(blank=True)


class SignInAttempt(models.Model):
    """A recent sign-in attempt that has not succeeded."""

    key = models.CharField(max_length=64, help_text="A keyed hash of the account or address tried.")
    expires_at = models.DateTimeField()


class SignInLink(models.Model):
    """Lets its holder set a password, once. With no researcher, it creates the first account."""

    token_hash = models.CharField(max_length=64, unique=True)
    researcher = models.ForeignKey(Researcher, models.CASCADE, null=True)
    expires_at = models.DateTimeField()


class Job(models.Model):
    """A queued job. One that succeeds is deleted, and one that fails stays, with its error."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        FAILED = "failed"

    class Queue(models.TextChoices):
        ORDINARY = "ordinary"
        GPU = "gpu"

    queue = models.CharField(max_length=10, choices=Queue, default=Queue.ORDINARY)
    kind = fields.TextField()
    key = fields.TextField()
    arguments = fields.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)
    # When a queued job may start, or when a running job's lease ends.
    available_at = models.DateTimeField(default=timezone.now)
    error = fields.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "key"], name="one_job_a_key")]
        indexes = [
            models.Index(
                fields=["queue", "available_at"], condition=~Q(state="failed"), name="jobs_due"
            ),
            models.Index(fields=["kind", "queue", "available_at"], name="jobs_due_by_kind"),
        ]


class Heartbeat(models.Model):
    """Shows that a worker process serves a queue, so that no job is sent to an unserved one."""

    queue = models.CharField(max_length=10, choices=Job.Queue, primary_key=True)
    expires_at = models.DateTimeField()
