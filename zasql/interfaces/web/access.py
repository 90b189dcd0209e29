"""`Gate`: the ASGI middleware that stands before each of our HTTP apps."""

import math
import time
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlsplit

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from zasql.core.settings import Settings
from zasql.core.wording import clipped
from zasql.interfaces.web.audit import Audit
from zasql.interfaces.web.callers import Caller, Callers

MAX_BODY_BYTES = 1_000_000

_LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})
_CALLER, _FACTS = "zasql.caller", "zasql.facts"
_LONGEST_FACT = 10_000
# Logging every stranger would let one of them push the callers' lines out of the audit log.
_STRANGERS_LOGGED = RateLimitItemPerMinute(60)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def caller_of(scope: Mapping[str, Any]) -> Caller:
    """Who made a request that the gate let through."""
    caller: Caller = scope[_CALLER]
    return caller


def note(scope: Mapping[str, Any], **facts: object) -> None:
    """Adds to this request's line in the audit log. Never pass it a result's rows."""
    scope[_FACTS].update(facts)


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    """An error, in the shape that the command line's `--json` gives it."""
    return JSONResponse({"status": "failed", "message": message}, status, headers)


class Gate:
    """Checks Host, Origin, token, rate and size, in that order, and keeps the audit log.

    The paths in `public` need no token.
    """

    def __init__(
        self,
        app: ASGIApp,
        settings: Settings,
        callers: Callers,
        audit: Audit,
        public: Collection[str] = (),
    ):
        self._app: ASGIApp = RequestBodyLimitMiddleware(app, MAX_BODY_BYTES)
        self._callers = callers
        self._audit = audit
        self._public = public
        self._hosts = {_host_name(it.split("://")[-1]) for it in settings.allowed_hosts} - {None}
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._rate = RateLimitItemPerMinute(settings.requests_per_minute)
        self._most_open = settings.requests_at_once
        self._open: Counter[Caller | None] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        is_public = scope["path"] in self._public
        caller = None if is_public else self._callers.identify(headers.get("authorization", ""))
        scope[_CALLER], scope[_FACTS] = caller, {}
        started = time.monotonic()

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
                # A stream may have failed before it starts with status 200.
                scope[_FACTS].setdefault("status", message["status"])
            await send(message)

        app = self._app
        try:
            self._require_own_site(scope, headers)
            if not is_public:
                self._admit(caller, headers)
        except HTTPException as error:
            app = refusal(error.status_code, error.detail, error.headers)
        self._open[caller] += 1
        try:
            await app(scope, receive, send_marked)
        finally:
            self._open[caller] -= 1
            if caller or (not is_public and self._limiter.hit(_STRANGERS_LOGGED, "strangers")):
                self._log(scope, caller, time.monotonic() - started)

    def _require_own_site(self, scope: Scope, headers: Headers) -> None:
        """Another site's page must not reach us, even by pointing its name at our address."""
        host = headers.get("host", "")
        if _host_name(host) not in self._hosts | _LOOPBACK | {scope["server"][0]}:
            raise HTTPException(421, "The Host is not one of the setting allowed_hosts.")
        if (origin := headers.get("origin")) is not None:
            site = origin.partition("://")[2]
            if site.lower() != host.lower() and _host_name(site) not in self._hosts:
                raise HTTPException(403, "The request comes from the page of another site.")

    def _admit(self, caller: Caller | None, headers: Headers) -> None:
        if caller is None:
            message = "A valid token is needed, sent as Authorization: Bearer TOKEN."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        if not self._limiter.hit(self._rate, "caller", caller.name):
            reset = self._limiter.get_window_stats(self._rate, "caller", caller.name).reset_time
            wait = max(1, math.ceil(reset - time.time()))
            message = f"The limit is {self._rate.amount:,} requests a minute; wait {wait} s."
            raise HTTPException(429, message, {"Retry-After": str(wait)})
        if self._open[caller] >= self._most_open:
            message = f"The limit is {self._most_open:,} requests at once."
            raise HTTPException(429, message, {"Retry-After": "1"})
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise HTTPException(413, f"A request may have {MAX_BODY_BYTES:,} bytes.")

    def _log(self, scope: Scope, caller: Caller | None, seconds: float) -> None:
        facts = {
            "caller": caller and caller.name,
            "address": scope["client"] and scope["client"][0],
            "method": scope.get("method"),
            "path": scope["path"],
            "seconds": round(seconds, 3),
            **scope[_FACTS],
        }
        for name, fact in facts.items():
            if isinstance(fact, str):
                facts[name] = clipped(self._callers.without_tokens(fact), _LONGEST_FACT)
        self._audit(facts)


def _host_name(authority: str) -> str | None:
    try:
        return urlsplit(f"//{authority}").hostname
    except ValueError:
        return None
