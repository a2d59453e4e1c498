import re
from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from crowd.models import ExclusionEvent, Person, Study
from crowd.participants import exclusions
from crowd.views.console import editable_study, find_study
from foundation.accounts import access
from foundation.web import api

PSEUDONYM = [OpenApiParameter("pseudonym", str, "path", description="Such as p0007.")]


class TimeForEditors(serializers.DateTimeField):
    """A recruiting site could match it to a person."""

    def __init__(self) -> None:
        super().__init__(allow_null=True, help_text="Null for a viewer.")

    def to_representation(self, value: Any) -> Any:
        return super().to_representation(value) if self.context["editor"] else None


class ExclusionSerializer(serializers.ModelSerializer):
    at = TimeForEditors()
    reason = serializers.SerializerMethodField(help_text="Null for a viewer.")

    class Meta:
        model = ExclusionEvent
        fields = ["excluded", "by", "at", "reason"]

    def get_reason(self, event: ExclusionEvent) -> str | None:
        return event.reason if self.context["editor"] else None


class PersonSerializer(serializers.ModelSerializer):
    """Recruiter ids and codes are only in the table of people, whose export is logged."""

    consented_at = TimeForEditors()
    finished_at = TimeForEditors()
    pseudonym = serializers.CharField()
    status = serializers.SerializerMethodField()
    work_done = serializers.SerializerMethodField(help_text="Answers, or trials.")
    exclusions = ExclusionSerializer(source="exclusion_events", many=True)

    class Meta:
        model = Person
        fields = [
            *("pseudonym", "status", "attention", "work_done", "simulated"),
            *("consented_at", "finished_at", "excluded", "exclusions"),
        ]

    def get_status(self, person: Person) -> str:
        return self.context["statuses"][person.pk]

    def get_work_done(self, person: Person) -> int:
        return self.context["work"].get(person.pk, 0)


class PeopleQuery(serializers.Serializer):
    excluded = serializers.BooleanField(default=None, allow_null=True)


class Exclusion(api.StrictSerializer):
    """Why their work is left out."""

    reason = serializers.CharField(max_length=500)


class Restoration(api.StrictSerializer):
    """Why their work is restored."""

    reason = serializers.CharField(max_length=500, default="", allow_blank=True)


class People(viewsets.GenericViewSet):
    """A study's coders or participants, in order of consent."""

    serializer_class = PersonSerializer
    queryset = Person.objects.none()

    @extend_schema(parameters=[PeopleQuery])
    def list(self, request: Request, name: str) -> Response:
        study = find_study(request, name)
        people = _consented_people(study)
        asked = api.validate_request(PeopleQuery, request, request.query_params.dict())
        if asked["excluded"] is not None:
            people = people.filter(excluded=asked["excluded"])
        page = self.paginate_queryset(people.prefetch_related("exclusion_events")) or []
        return self.get_paginated_response(self._serialize(study, page))

    @extend_schema(parameters=PSEUDONYM)
    def retrieve(self, request: Request, name: str, pseudonym: str) -> Response:
        """One person, with their exclusions and restorations."""
        person = _find_person(find_study(request, name), pseudonym)
        return Response(self._serialize(person.study, [person])[0])

    @extend_schema(parameters=PSEUDONYM, request=Exclusion)
    def exclude(self, request: Request, name: str, pseudonym: str) -> Response:
        """Take a person's work out of the results, and reopen it. Their pay is not affected."""
        return self._change(exclusions.exclude, Exclusion, name, pseudonym)

    @extend_schema(parameters=PSEUDONYM, request=Restoration)
    def restore(self, request: Request, name: str, pseudonym: str) -> Response:
        """Undo an exclusion."""
        return self._change(exclusions.restore, Restoration, name, pseudonym)

    def _change(self, verb: Callable[..., None], body: Any, name: str, pseudonym: str) -> Response:
        study = editable_study(self.request, name)
        person = _find_person(study, pseudonym)
        verb(
            person, by=self.request.user.get_username(), **api.validate_request(body, self.request)
        )
        return Response(self._serialize(study, [person])[0])

    def _serialize(self, study: Study, people: Sequence[Any]) -> Any:
        context = {
            "editor": access.can_edit(self.request.user, study.project),
            "statuses": study.design.statuses(people),
            "work": study.design.work_done(people),
        }
        return PersonSerializer(people, many=True, context=context).data


def _consented_people(study: Study) -> QuerySet[Person]:
    return study.people.exclude(number=None).order_by("number")


def _find_person(study: Study, pseudonym: str) -> Person:
    """Never by recruiter id, or a viewer could ask who took part."""
    if not (found := re.fullmatch(r"p([0-9]{4,9})", pseudonym)):
        raise Http404
    return get_object_or_404(_consented_people(study), number=int(found[1]))
