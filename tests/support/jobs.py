from dataclasses import replace

from foundation import jobs


def replace_handler(monkeypatch, job_type, handler):
    """Worker processes run `handler` in place of the declared one, until the test ends."""
    monkeypatch.setitem(jobs.registry, job_type.kind, replace(job_type, handler=handler))


def declare_test_job(monkeypatch, handler=lambda **arguments: None, kind="test"):
    monkeypatch.setattr(jobs, "registry", dict(jobs.registry))
    return jobs.job(kind, "Testing", None)(handler)
