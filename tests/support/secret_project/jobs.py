from foundation.models import Job


def add(secret):
    job = Job.objects.create(
        kind="label-uploads",
        key="failed",
        arguments={"study_id": secret.experiment.pk},
        state=Job.State.FAILED,
        error="private-error",
    )
    secret.values["<job_id>"] = [job.pk]
