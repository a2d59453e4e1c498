from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone


class Researcher(AbstractUser):
    may_spend = models.BooleanField(
        db_default=False, default=False, help_text="Granted by the first owner, who needs none."
    )


class Project(models.Model):
    """Collections and studies belong to a project, and only its members see them."""

    name = models.CharField(max_length=100)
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
    # Whoever comes in without an invitation is the project's founder.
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
    note = models.CharField(max_length=100, blank=True, help_text="Whom it is meant for.")
    invited_by = models.ForeignKey(Researcher, models.CASCADE)
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(role__in=[Role.EDITOR, Role.VIEWER]), name="no_link_makes_an_owner"
            )
        ]


class AuditEvent(models.Model):
    """Who did what in a project. It holds names as text, and so outlives what they name."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="audit_events")
    at = models.DateTimeField(default=timezone.now)
    by = models.TextField()
    action = models.TextField()
    subject = models.TextField()
    detail = models.TextField(blank=True)


class SignInAttempt(models.Model):
    """A recent try at a password that has not succeeded."""

    key = models.CharField(max_length=64, help_text="A keyed hash of what it counts against.")
    expires_at = models.DateTimeField()


class SignInLink(models.Model):
    """Lets its holder set a password, once. With no researcher, it creates the first account."""

    token_hash = models.CharField(max_length=64, unique=True)
    researcher = models.ForeignKey(Researcher, models.CASCADE, null=True)
    expires_at = models.DateTimeField()


class Job(models.Model):
    """Work for a worker. A job that succeeds is deleted; one that fails stays, with its error."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        FAILED = "failed"

    class Queue(models.TextChoices):
        ORDINARY = "ordinary"
        GPU = "gpu"

    queue = models.CharField(max_length=10, choices=Queue, default=Queue.ORDINARY)
    kind = models.CharField(max_length=40)
    key = models.CharField(max_length=200)
    arguments = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)
    # When a queued job may start, or when a running job's lease ends.
    available_at = models.DateTimeField(default=timezone.now)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "key"], name="one_job_a_key")]
        indexes = [
            models.Index(
                fields=["queue", "available_at"], condition=~Q(state="failed"), name="jobs_due"
            ),
            models.Index(fields=["kind", "queue", "available_at"], name="jobs_due_by_kind"),
        ]


class Heartbeat(models.Model):
    """Says that a worker serves a queue, so that no job is sent where nobody would take it."""

    queue = models.CharField(max_length=10, choices=Job.Queue, primary_key=True)
    expires_at = models.DateTimeField()
