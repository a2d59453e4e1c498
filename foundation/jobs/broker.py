"""Celery delivers jobs to other machines. The jobs table remains the source of truth.

A message holds only a job's id, and the worker process claims that job in the usual way. Whenever a
queue is empty, the worker processes refill it with the jobs that are due. So a lost message is
resent, a duplicate does nothing, and no request ever waits for Redis.
"""

import logging
import os
import socket
import threading
import time
from pathlib import Path

from celery import Celery
from django.conf import settings
from django.db import DatabaseError
from kombu import Connection

from foundation import jobs
from foundation.db.transactions import reconnect_if_lost
from foundation.jobs import worker

MESSAGES_AT_ONCE = 50
TRANSPORT = {"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True}

logger = logging.getLogger(__name__)
app = Celery("facetally", fixups=[])
app.conf.update(
    broker_url=settings.BROKER_URL,
    broker_transport_options=TRANSPORT,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_ignore_result=True,
    task_acks_late=True,
    # With a limit, a job that ends while Redis is down is never acknowledged, and its worker takes
    # no other. None is needed: a job runs in the thread that would fetch the next.
    worker_prefetch_multiplier=0,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)


def queue_name(queue: str) -> str:
    return f"facetally.{queue}"


@app.task(name="facetally.run_job")
def run_job(job_id: int, queue: str) -> None:
    try:
        if job := jobs.claim(queue=queue, pk=job_id):
            jobs.run(job)
    except DatabaseError:
        logger.warning("The database did not respond. Job %s will be resent.", job_id)


def send_due(broker: Connection, queue: str) -> None:
    reconnect_if_lost()
    name = queue_name(queue)
    due = list(jobs.due_jobs(queue).values_list("pk", flat=True)[:MESSAGES_AT_ONCE])
    if not broker.default_channel.queue_declare(name).message_count:
        for job_id in due:
            run_job.apply_async([job_id, queue], queue=name, connection=broker, retry=False)


def _keep_sending(queue: str, alive_file: Path | None) -> None:
    while True:
        try:
            with app.connection_for_write() as broker:
                broker.ensure_connection(max_retries=0)
                while True:
                    send_due(broker, queue)
                    if alive_file:
                        alive_file.touch()
                    time.sleep(worker.POLL_SECONDS)
        except Exception as error:  # Without this thread no job would ever start.
            logger.warning("Jobs cannot be sent (%s). Retrying.", type(error).__name__)
            time.sleep(worker.PERIOD_SECONDS)


def work(queue: str, alive_file: Path | None = None) -> None:
    """Run one job at a time, in this process, which may then keep a model on a GPU."""
    worker.start_background_threads(queue)
    threading.Thread(target=_keep_sending, args=[queue, alive_file], daemon=True).start()
    app.Worker(
        hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
        queues=[queue_name(queue)],
        pool_cls="solo",
        concurrency=1,
        loglevel=logging.WARNING,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
