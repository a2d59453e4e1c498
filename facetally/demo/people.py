"""The demo's simulated people. They call the apps' functions directly, since HTTP takes minutes."""

import io
import random
from collections import defaultdict

from annotation.assignment import tasks
from annotation.models import Label
from annotation.scheme import scheme_of
from crowd.models import Person, Study
from crowd.participants import flow
from crowd.questions import attention_checks
from crowd.studies.designs import NextPage
from experiments import responses
from experiments.protocol import protocol_of
from experiments.uploads import store
from facetally.demo import world
from facetally.demo.portraits import Portrait
from facetally.simulation import coders, participants

NOT_SURE_RATE = 0.05


class Crowd:
    def __init__(self, portraits: list[Portrait]) -> None:
        self.noise = random.Random(world.SEED)
        self.likenesses = {portrait.sha256: portrait.likeness for portrait in portraits}
        self.search_results: dict[str, list[Portrait]] = defaultdict(list)
        for portrait in portraits:
            self.search_results[portrait.occupation].append(portrait)

    def label_faces(self, study: Study, number: int) -> None:
        """Every twelfth coder fails the attention check."""
        person, scheme = self._arrive(study, number), scheme_of(study)
        desk = tasks.resume(person)
        while desk.step == NextPage.WORK:
            task = desk.tasks[0]
            image = Label.objects.values_list("item__face__image__sha256", flat=True).get(pk=task)
            answers = coders.perceive(scheme, self.likenesses[image], self.noise, drawing=True)
            submission = tasks.Submission(
                task=task,
                request=str(task),
                answers={**answers},
                milliseconds=round(self.noise.lognormvariate(8.2, 0.3)),
            )
            desk = tasks.submit(person.token, submission)
            if desk.step == NextPage.CHECK:
                self._answer_check(person, passes=number % 12 != 0)
                desk = tasks.resume(person)
        flow.finish(person)

    def search_for_images(self, study: Study, number: int) -> None:
        """Every sixteenth participant leaves half way."""
        person, leniency = self._arrive(study, number), self.noise.gauss(0, 1.5)
        for trial in range(_trials(study) // 2 if number % 16 == 0 else _trials(study)):
            step = self._current_step(person)
            occupation = world.OCCUPATIONS[step.wording().stimulus]
            found = self.noise.choice(self.search_results[occupation.name])
            sees_it = step.arm.name == "image"
            picture = found.jpeg if sees_it else participants.picture(trial, is_filler=True)
            position = step.participant.position
            store.receive(person, position, "image", io.BytesIO(picture), "picker")
            responses.submit(person.token, position, {})

            female = found.likeness.female
            younger = female * (world.ESTIMATE_GAP + world.IMAGE_EFFECT * sees_it)
            age = occupation.age + leniency - younger + self.noise.gauss(0, 2.5)
            gender = "female" if female else "male"
            self._answer(
                self._current_step(person),
                gender="not sure" if self.noise.random() < NOT_SURE_RATE else gender,
                age=round(age),
                ideal_age=round(age - 6 + self.noise.gauss(0, 4)),
                hire=self._scale_point(5, 1.2, 1, 7),
            )

    def rate_status(self, study: Study, number: int) -> None:
        person = self._arrive(study, number)
        for _ in range(_trials(study)):
            step = self._current_step(person)
            status = world.OCCUPATIONS[step.wording().stimulus].status
            self._answer(
                step,
                social_status=self._scale_point(status, 0.5, -2, 2),
                prestige=self._scale_point(status, 0.5, -2, 2),
                ladder=self._scale_point(5.5 + 2 * status, 1, 1, 10),
            )

    def _arrive(self, study: Study, number: int) -> Person:
        person = flow.arrive(study, recruiter_id=f"simulated-{number}", simulated=True)
        flow.consent(person)
        asked = study.document.demographics.questions
        flow.save_demographics(
            person, {question.key: self._weighted_choice(question.values) for question in asked}
        )
        flow.start(person)
        person.refresh_from_db()
        study.design.step(person)  # An experiment randomises them here.
        return person

    def _weighted_choice(self, values: list[str]) -> str:
        """Earlier options more often, as with real people."""
        return self.noise.choices(values, [max(1, 12 - 3 * at) for at in range(len(values))])[0]

    def _scale_point(self, mean: float, spread: float, lowest: int, highest: int) -> int:
        return min(highest, max(lowest, round(self.noise.gauss(mean, spread))))

    def _answer_check(self, person: Person, passes: bool) -> None:
        index = attention_checks.next_index(person)
        check = person.study.document.attention.checks[index]
        wrong = next(value for value in check.values if value not in check.passing)
        flow.answer_check(person, index, check.correct if passes else wrong)

    def _current_step(self, person: Person) -> responses.CurrentStep:
        person.refresh_from_db()
        responses.record_presence(person)
        return responses.get_current_step(person)

    def _answer(self, step: responses.CurrentStep, **answers: object) -> None:
        form = {responses.FIELD_PREFIX + key: str(answer) for key, answer in answers.items()}
        responses.submit(step.participant.person.token, step.participant.position, form)


def _trials(study: Study) -> int:
    return protocol_of(study).stimuli_per_person
