"""Only the table's own page, on this machine, may talk to the table."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .manager import MAX_UPLOAD

_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = _refusal(scope)
        reply = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self.app
        await reply(scope, receive, send_guarded)


def _refusal(scope: Scope) -> tuple[int, str] | None:
    headers = Headers(scope=scope)
    # The host's name is what stops a site whose own name resolves to 127.0.0.1. Any port will
    # do, so that the table works through a tunnel.
    host = headers.get("host", "").lower()
    name, colon, port = host.partition(":")
    if name not in ("127.0.0.1", "localhost") or (colon and not port.isdecimal()):
        return 403, "the table answers only at 127.0.0.1 and localhost"
    foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
    embedded = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    if foreign or (embedded and scope["path"] != "/"):  # a link to the page itself is harmless
        return 403, "the table answers only its own page"
    if "transfer-encoding" in headers:
        return 411, "a request must state its length"
    length = headers.get("content-length", "0")
    if not length.isdecimal() or len(length) > 12 or int(length) > MAX_UPLOAD:
        return 413, f"an upload may have at most {MAX_UPLOAD:,} bytes"
    return None
