from typing import Any

from rest_framework import authentication, exceptions

from facetally import tokens
from foundation.models import Researcher


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Researcher, Any]:
        if (researcher := tokens.holder(key)) is None:
            raise exceptions.AuthenticationFailed("This token is unknown, or has been revoked.")
        return researcher, None
