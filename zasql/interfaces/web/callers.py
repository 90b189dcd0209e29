"""Who holds which token."""

import hmac
import re
import secrets
from dataclasses import dataclass

from zasql.core.errors import InputError
from zasql.core.settings import Settings

_SHORTEST_TOKEN = 16
_NAMED_TOKEN = re.compile(rf"([\w.@-]{{1,64}}):([A-Za-z0-9._~+/=-]{{{_SHORTEST_TOKEN},}})")


@dataclass(frozen=True)
class Caller:
    name: str  # owns threads, and stands in the audit log
    is_reviewer: bool  # decides on rules, and gives feedback that is trusted


class Callers:
    """Those of the setting `tokens`. Without any, one reviewer with a token that is made up now."""

    def __init__(self, settings: Settings):
        self._by_token: dict[str, Caller] = {}
        for position, secret in enumerate(settings.tokens, 1):
            if not (entry := _NAMED_TOKEN.fullmatch(secret.get_secret_value())):
                raise InputError(
                    f"Entry {position} of the setting tokens is not NAME:TOKEN, with a token of "
                    f"{_SHORTEST_TOKEN} or more letters, digits or ._~+/=-"
                )
            name, token = entry.groups()
            if token in self._by_token:
                raise InputError(f"{self._by_token[token].name} and {name} have the same token.")
            self._by_token[token] = Caller(name, name in settings.reviewers)
        if strangers := set(settings.reviewers) - {it.name for it in self._by_token.values()}:
            raise InputError(f"The reviewer {min(strangers)!r} has no token in the setting tokens.")
        self.generated_token = None if settings.tokens else secrets.token_urlsafe(32)
        if self.generated_token:
            self._by_token[self.generated_token] = Caller("owner", is_reviewer=True)

    def identify(self, authorization: str) -> Caller | None:
        """The caller behind the value of an Authorization header."""
        scheme, _, given = authorization.partition(" ")
        if scheme.lower() == "bearer":
            for token, caller in self._by_token.items():
                if hmac.compare_digest(token.encode(), given.strip().encode()):
                    return caller
        return None

    def without_tokens(self, text: str) -> str:
        for token in self._by_token:
            text = text.replace(token, "***")
        return text
