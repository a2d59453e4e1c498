"""Schemathesis sends every operation requests made from the schema, both valid and invalid.

For a longer run with another seed: FUZZ_EXAMPLES=60 FUZZ_SEED=2 pytest THIS_FILE
"""

import os
import re
from contextlib import closing
from copy import deepcopy

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from facetally import tokens
from foundation import documents
from tests.support.routes import all_routes, paths, undone

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 3))
SEED = int(os.environ.get("FUZZ_SEED", 1))
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]
BOUNDED = settings(
    max_examples=EXAMPLES,
    phases=[Phase.generate],
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


@pytest.fixture
def schema(secret, db):
    """Served in this process, and so inside the test's transaction, which must stay open."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    headers = {"Authorization": f"Bearer {tokens.issue(secret.owner, 'fuzzing')}"}
    loaded = schemathesis.openapi.from_wsgi(
        "/api/schema/", _closing(get_wsgi_application()), headers=headers
    )
    loaded.config.generation.update(with_security_parameters=False)
    yield loaded, headers
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def _closing(application):
    """As a server does, so that a download's file is not left open."""

    def serve(environment, start):
        with closing(application(environment, start)) as response:
            return list(response)

    return serve


def test_no_request_gets_a_server_error_or_an_answer_that_the_schema_lacks(secret, schema):
    loaded, headers = schema
    routes = {_shape(f"/{route}"): route for route in all_routes()}
    failures, statuses = [], []
    for result in loaded.get_all_operations():
        operation = result.ok()
        for mode in schemathesis.GenerationMode:
            try:
                statuses += _fuzz(operation, mode, routes[_shape(operation.path)], secret, headers)
            except (Exception, BaseExceptionGroup) as error:
                failures.append(f"{operation.label}: {getattr(error, 'exceptions', repr(error))}")
    print(
        f"{len(statuses)} requests: { {one: statuses.count(one) for one in sorted({*statuses})} }"
    )
    assert not failures, "\n".join(failures)
    assert {200, 201, 202, 400, 404} <= set(statuses)


def _shape(path):
    return re.sub(r"<\w+>|{\w+}", "*", path)


def _fuzz(operation, mode, route, secret, headers):
    pattern = re.escape(operation.path).replace(r"\{", "(?P<").replace(r"\}", ">[^/]+)")
    real = [re.fullmatch(pattern, path).groupdict() for path in paths(route, secret.values)]
    statuses = []
    if mode.is_negative and not (operation.body or operation.query):
        return statuses  # Any text is a valid name.

    @seed(SEED)
    @BOUNDED
    @given(operation.as_strategy(generation_mode=mode), st.integers(0, 3), st.sampled_from(real))
    def send(case, luck, parameters):
        # Made-up names would stop nearly every request at a 404.
        if luck < 3:
            case.path_parameters = parameters
        if luck < 2 and isinstance(case.body, dict):
            case.body = deepcopy(case.body)
            sound = {key: one for key, one in secret.bodies.get(route, {}).items() if one}
            documents.merge(case.body, deepcopy(sound))
        with undone():
            response = case.call(headers=headers)
        statuses.append(response.status_code)
        case.validate_response(response, checks=CHECKS)

    send()
    return statuses
