from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q
from django.utils import timezone


class Researcher(AbstractUser):
    pass


class Project(models.Model):
    """Collections and studies belong to a project, and only its members see them."""

    name = models.CharField(max_length=100)
    members = models.ManyToManyField(Researcher, through="Membership", related_name="projects")


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE)
    researcher = models.ForeignKey(Researcher, models.CASCADE)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "researcher"], name="one_membership")
        ]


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
            models.Index(fields=["available_at"], condition=~Q(state="failed"), name="jobs_due"),
            models.Index(fields=["kind", "available_at"], name="jobs_due_by_kind"),
        ]
