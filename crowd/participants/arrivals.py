"""Identify the person who opened a study's public link.

A personal link or the recruiter's submission id proves who they are, and leads to their personal
address. A cookie does not, since anyone may use that browser, so it leads to a visit. A typed id,
in a browser that the person has not used, never opens a record that has been started.
"""

from dataclasses import dataclass, field

from django.http import HttpRequest

from crowd import recruiters, signals
from crowd.models import Person, Study
from crowd.participants import browsers, completion, flow, visits
from crowd.recruiters.base import Arrival
from foundation.accounts.researchers import hash_token
from foundation.errors import UserError
from foundation.web import rate_limits

MAX_OFFERED = 5
NEW = "new"


@dataclass
class Admission:
    person: Person
    visit: str = ""
    """The visit's URL, if they must not get the personal address."""


@dataclass
class ExistingRecord:
    """The id or the browser belongs to someone who has started, who may be a different person."""

    unfinished: list[Person] = field(default_factory=list)
    by_id: bool = False
    is_in_progress: bool = False
    exit: completion.Exit | None = None


def admit(request: HttpRequest, study: Study, cookie: str) -> Admission | ExistingRecord | None:
    """None if the study admits nobody new. A POST contains the reply to `ExistingRecord`."""
    link = _ArrivalRequest(request, study, cookie)
    found = link.by_id() if link.arrival.recruiter_id or link.needs_id else link.by_browser()
    if isinstance(found, Admission) and not found.person.withdrawn:
        browsers.record_browser(found.person, cookie)
        signals.arrived.send(Person, person=found.person, tokens=browsers.find_tokens(request))
    return found


class _ArrivalRequest:
    def __init__(self, request: HttpRequest, study: Study, cookie: str) -> None:
        self.request, self.study, self.cookie = request, study, cookie
        self.simulated = "simulated" in request.GET
        self.recruiter = recruiters.get_recruiter(study, simulated=self.simulated)
        self.needs_id = study.document.require_id or self.recruiter.needs_id
        query = {key: str(value) for key, value in request.GET.dict().items()}
        self.arrival: Arrival = self.recruiter.read(study, query)
        self.choice = request.POST.get("who", "")

    def by_browser(self) -> Admission | ExistingRecord | None:
        here = browsers.find_people(self.study, self.cookie)
        here = [person for person in here if person.simulated or not self.simulated]
        begun = [person for person in here if person.number]
        if begun and self.choice != NEW:
            return self._ask(begun)
        blank = (person for person in here if not (person.number or person.recruiter_id))
        person = next(blank, None) or self._create()
        return Admission(person) if person else None

    def by_id(self) -> Admission | ExistingRecord | None:
        typed, submission, _ = self.arrival
        person = flow.find_returning(self.study, typed, submission) or self._create()
        if person is None:
            return None
        if self.simulated and not person.simulated:
            # Otherwise the parameter would bypass the recruiter and open a real record.
            raise UserError("A simulated person cannot use a real person's record.")
        if self.recruiter.proves_id(person, submission):
            return Admission(person)
        if submission and self.recruiter.has_secret_submissions:
            return self._by_submission(person)
        return self._by_typed_id(person)

    def _by_submission(self, person: Person) -> Admission | None:
        submission = self.arrival.submission_id
        if self.request.method == "HEAD":
            return None
        verified = self._verify()
        is_known = person.has_come_with(submission) or self._has_been_here(person)
        if person.number and not (verified or is_known or person.returned):
            raise flow.AlreadyParticipatedError("Someone has already begun under this id.")
        flow.change_submission(person, submission, verified=verified)
        if self.recruiter.proves_id(person, submission):
            return Admission(person)
        return Admission(person, visits.create_address(person, submission))

    def _by_typed_id(self, person: Person) -> Admission | ExistingRecord:
        if not (person.number or person.withdrawn or person.returned):
            browsers.record_browser(person, self.cookie)
            # Whoever consents gets the record, and must be the only one to know its address.
            is_first = browsers.list_keys(person)[:1] == [hash_token(self.cookie)]
            return Admission(person, "" if is_first else visits.create_address(person))
        submission = self.arrival.submission_id  # It still earns its own credit.
        is_theirs = submission and person.has_come_with(submission)
        if person.is_over:
            outcome = completion.get_outcome(person) if is_theirs else None
            details = completion.build_exit(self.study, outcome, person) if outcome else None
            return ExistingRecord(by_id=True, exit=details)
        if is_theirs or self._has_been_here(person):
            return _start_visit(person)
        return ExistingRecord(by_id=True, is_in_progress=True)

    def _ask(self, begun: list[Person]) -> Admission | ExistingRecord:
        unfinished = [person for person in begun if not person.is_over]
        if chosen := [person for person in unfinished if person.pseudonym == self.choice]:
            return _start_visit(chosen[0])
        return ExistingRecord(unfinished[:MAX_OFFERED])

    def _has_been_here(self, person: Person) -> bool:
        return hash_token(self.cookie) in browsers.list_keys(person)

    def _create(self) -> Person | None:
        if self.request.method == "HEAD" or self.study.state != Study.State.OPEN:
            return None
        rate_limits.count_arrival(self.request)
        typed, submission, _ = self.arrival
        if submission:
            self._verify()
        return flow.arrive(
            self.study, recruiter_id=typed, submission_id=submission, simulated=self.simulated
        )

    def _verify(self) -> bool:
        replies = signals.verifying.send(Study, study=self.study, arrival=self.arrival)
        return any(confirmed is True for _, confirmed in replies)


def _start_visit(person: Person) -> Admission:
    flow.finish(person)  # Otherwise, with no work left, a stranger could get the code.
    return Admission(person, visits.create_address(person))
