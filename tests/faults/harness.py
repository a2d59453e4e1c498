"""Break a site while simulated people work on it, and then see what became of their work."""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from annotation.scheme import LabellingDocument
from experiments.protocol import ExperimentDocument
from facetally.simulation import coders, participants, visit
from tests.faults import comparing
from tests.faults.people import Diary, Line, PatientVisit
from tests.faults.researcher import Researcher
from tests.support.processes import wait_until

FACES, CODERS, PARTICIPANTS = 20, 5, 2
LABELLING = {"design": "face-labelling", "labelling": {"collection": "faces"}}
EXPERIMENT = {
    "design": "image-search",
    "experiment": {"target": 100_000, "stimuli_per_person": 3, "idle_seconds": 1800},
}
UNSEEN = ("kill_worker", "flush_redis", "restart_redis")
"""Faults that no person's request should meet."""


class Harness:
    """Pools are small, so that coders are forever competing for the last places of one."""

    def __init__(self, site):
        self.site, self.line = site, Line(site)
        self.researcher = Researcher(site, self.line)
        self.diaries, self.files, self.studies = [], [], []
        self.faults, self.failed_jobs = Counter(), Counter()
        self.jobs_interrupted = 0
        self.ending, self.opening = threading.Event(), threading.Lock()
        self.numbers = itertools.count()

    def run(self, faults):
        self.pool_files = self.researcher.upload("faces", FACES)
        self._await_jobs()
        self.experiment = self.researcher.open_study("search", EXPERIMENT)
        with ThreadPoolExecutor(CODERS + PARTICIPANTS) as threads:
            jobs = [self._code] * CODERS + [self._take_part] * PARTICIPANTS
            self.crowd = [threads.submit(job) for job in jobs]
            try:
                for fault in faults:
                    self._await_work()
                    self._inflict(fault)
                self._await_work()
            except BaseException:
                self.line.closed.set()
                raise
            finally:
                self.ending.set()
        for person in self.crowd:
            person.result()
        self._finish_jobs()

    def _inflict(self, fault):
        self.files += self.researcher.upload("more", 6)
        time.sleep(random.uniform(0, 0.6))
        running = self.site.run_sql("SELECT id FROM foundation_job WHERE state = 'running'")
        self.jobs_interrupted += bool(running)
        failures = self.line.failures
        with getattr(self.site, fault)():
            if fault not in UNSEEN:  # Or it would be no test.
                self._wait(lambda: self.line.failures > failures + CODERS)
            if fault in self.site.OUTAGES:
                self.files += self.researcher.upload("more", 6)
                time.sleep(1)
        self.faults[fault] += 1

    def _await_work(self):
        """Until coders and participants are both getting somewhere."""
        before = self.acknowledged()
        self._wait(lambda: all((self.acknowledged() - before)[one] for one in ("labels", "steps")))

    def _wait(self, condition):
        wait_until(lambda: condition() or any(one.done() for one in self.crowd), 180)
        for person in filter(lambda one: one.done(), self.crowd):
            person.result()

    def _code(self):
        number = 0
        while not self.ending.is_set():
            with self.opening:
                if number == len(self.studies):
                    self.studies.append(self.researcher.open_study(f"faces-{number}", LABELLING))
            if not self._visit(self.studies[number], LabellingDocument, coders.label_faces).labels:
                number += 1

    def _take_part(self):
        while not self.ending.is_set():
            self._visit(self.experiment, ExperimentDocument, participants.answer_steps)

    def _visit(self, study, kind, work):
        number = next(self.numbers)
        document = kind.model_validate(study["document"])
        fails = kind is LabellingDocument and number % 8 == 0
        one = PatientVisit(self.line, document, random.Random(number), fails, False, patience=0)
        self.diaries.append(diary := Diary(study["name"], f"simulated-{number}"))
        one.diary = diary
        visit.run(one, f"{urlsplit(study['link']).path}?simulated=1&id={diary.recruiter_id}", work)
        return diary

    def _await_jobs(self):
        waiting = "SELECT id FROM foundation_job WHERE state <> 'failed'"
        wait_until(lambda: time.sleep(0.2) or not self.site.run_sql(waiting), 600)

    def _finish_jobs(self):
        """Each must finish, or show why it failed and finish when it is retried."""
        self._await_jobs()
        if errors := [error for (error,) in self.site.run_sql("SELECT error FROM foundation_job")]:
            self.failed_jobs.update(errors)
            listed = self.site.run("jobs")
            assert all(error and error in listed for error in errors), listed
            self.site.run("jobs", "retry", "--all")
            self._await_jobs()

    def acknowledged(self):
        kinds = ("labels", "steps", "uploads")
        return Counter(
            {kind: sum(len(getattr(one, kind)) for one in self.diaries) for kind in kinds}
        )

    def differences(self):
        def diaries_of(study):
            return [diary for diary in self.diaries if diary.study == study["name"]]

        left = self.site.run_sql("SELECT kind, error FROM foundation_job")
        found = [f"The job {kind} is left: {error}" for kind, error in left]
        for study in self.studies:
            found += comparing.labelling(self.researcher, study["name"], diaries_of(study))
        found += comparing.experiment(self.researcher, "search", diaries_of(self.experiment))
        found += comparing.collection(self.researcher, "faces", self.pool_files)
        return [*found, *comparing.collection(self.researcher, "more", self.files)]

    def close(self):
        self.line.client.close()
