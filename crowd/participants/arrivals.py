"""Who has opened a study's public link, and how far that is proven.

A personal link or the recruiter's submission id is proof, and leads to the personal address. A
cookie is not, since anyone may sit at that browser, so it leads to a visit. A typed id, in a
browser that the record has not been in, leads to nothing that someone has begun.
"""

from dataclasses import dataclass, field

from django.http import HttpRequest

from crowd import recruiters, signals
from crowd.models import Person, Study
from crowd.participants import browsers, flow, visits
from crowd.recruiters.base import Arrival
from foundation.accounts.researchers import hashed
from foundation.errors import UserError
from foundation.web import rate_limits

MAX_OFFERED = 5
NEW = "new"


@dataclass
class Admitted:
    person: Person
    visit: str = ""
    """The address to use in place of the personal one."""


@dataclass
class AlreadyUsed:
    """The id or the browser belongs to someone who has begun, and who may not be this person."""

    unfinished: list[Person] = field(default_factory=list)
    by_id: bool = False
    is_under_way: bool = False
    show_exit_of: Person | None = None


def admit(request: HttpRequest, study: Study, cookie: str) -> Admitted | AlreadyUsed | None:
    """None if the study takes nobody new. A POST holds the answer to `AlreadyUsed`."""
    link = _Link(request, study, cookie)
    found = link.by_id() if link.arrival.recruiter_id or link.needs_id else link.by_browser()
    if isinstance(found, Admitted) and not found.person.withdrawn:
        browsers.note(found.person, cookie)
        signals.arrived.send(Person, person=found.person, tokens=browsers.tokens_in(request))
    return found


class _Link:
    def __init__(self, request: HttpRequest, study: Study, cookie: str) -> None:
        self.request, self.study, self.cookie = request, study, cookie
        self.simulated = "simulated" in request.GET
        self.recruiter = recruiters.of(study, simulated=self.simulated)
        self.needs_id = study.document.require_id or self.recruiter.needs_id
        query = {key: str(value) for key, value in request.GET.dict().items()}
        self.arrival: Arrival = self.recruiter.read(study, query)
        self.choice = request.POST.get("who", "")

    def by_browser(self) -> Admitted | AlreadyUsed | None:
        here = browsers.people_at(self.study, self.cookie)
        here = [one for one in here if one.simulated or not self.simulated]
        begun = [one for one in here if one.number]
        if begun and self.choice != NEW:
            return self._ask(begun)
        blank = (one for one in here if not (one.number or one.recruiter_id))
        person = next(blank, None) or self._create()
        return Admitted(person) if person else None

    def by_id(self) -> Admitted | AlreadyUsed | None:
        typed, submission, _ = self.arrival
        person = flow.find_returning(self.study, typed, submission) or self._create()
        if person is None:
            return None
        if self.simulated and not person.simulated:
            # Or the flag would be a way round the recruiter, into somebody's record.
            raise UserError("A simulated person cannot take a real person's place.")
        if self.recruiter.proves_id(person, submission):
            return Admitted(person)
        if submission and self.recruiter.has_secret_submissions:
            return self._by_submission(person)
        return self._by_typed_id(person)

    def _by_submission(self, person: Person) -> Admitted | None:
        submission = self.arrival.submission_id
        if self.request.method == "HEAD":
            return None
        verified = self._verify()
        is_known = person.has_come_with(submission) or self._has_been_here(person)
        if person.number and not (verified or is_known or person.returned):
            raise flow.TakenPart("Someone has already begun under this id.")
        flow.change_submission(person, submission, verified=verified)
        if self.recruiter.proves_id(person, submission):
            return Admitted(person)
        return Admitted(person, visits.address(person, submission))

    def _by_typed_id(self, person: Person) -> Admitted | AlreadyUsed:
        if not (person.number or person.withdrawn or person.returned):
            browsers.note(person, self.cookie)
            # Whoever consents gets the record, and must be the only one to know its address.
            is_first = browsers.keys_of(person)[:1] == [hashed(self.cookie)]
            return Admitted(person, "" if is_first else visits.address(person))
        submission = self.arrival.submission_id  # It still earns its own credit.
        is_theirs = submission and person.has_come_with(submission)
        if person.is_over:
            return AlreadyUsed(by_id=True, show_exit_of=person if is_theirs else None)
        if is_theirs or self._has_been_here(person):
            return _visit(person)
        return AlreadyUsed(by_id=True, is_under_way=True)

    def _ask(self, begun: list[Person]) -> Admitted | AlreadyUsed:
        unfinished = [one for one in begun if not one.is_over]
        if chosen := [one for one in unfinished if one.pseudonym == self.choice]:
            return _visit(chosen[0])
        return AlreadyUsed(unfinished[:MAX_OFFERED])

    def _has_been_here(self, person: Person) -> bool:
        return hashed(self.cookie) in browsers.keys_of(person)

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


def _visit(person: Person) -> Admitted:
    flow.finish(person)  # With no work left, one press would give a stranger the code.
    return Admitted(person, visits.address(person))
