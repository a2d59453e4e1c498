"""Issue, find and revoke API tokens."""

import secrets

from facetally.models import ApiToken
from foundation import names
from foundation.accounts import researchers
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.models import Researcher

PREFIX = "ft_"
"""Makes a leaked token recognisable."""


def issue(researcher: Researcher, name: str) -> str:
    token = PREFIX + secrets.token_hex(32)
    with writing():
        if researcher.apitoken_set.filter(name=name).exists():
            raise UserError(f"There is a token '{name}' already. Revoke it, or use another name.")
        researcher.apitoken_set.create(
            name=names.check(name), token_hash=researchers.hash_token(token)
        )
    return token


def find_holder(token: str) -> Researcher | None:
    return Researcher.objects.filter(
        apitoken__token_hash=researchers.hash_token(token), is_active=True
    ).first()


def revoke(researcher: Researcher, name: str) -> None:
    own = ApiToken.objects.filter(researcher=researcher)
    with writing():
        if not own.filter(name=name).delete()[0]:
            known = own.values_list("name", flat=True)
            raise UserError(f"There is no token '{name}'. {suggest(name, known)}")
