"""Who is let in. `serve`, `dashboard` and `review` all bind their socket and check their requests here."""

import base64
import ipaddress
import secrets
import socket
from collections.abc import Callable
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from sdgq.errors import InputError
from sdgq.gateway.errors import ApiError
from sdgq.output import keep_secret

# No site can have these names. The second is how a container reaches the loopback of its host.
_LOCAL_NAMES = ("localhost", "host.docker.internal")


@dataclass(frozen=True)
class Guard:
    host: str = "127.0.0.1"
    key: str | None = field(default=None, repr=False)
    keyless_paths: tuple[str, ...] = ()
    only_its_page_writes: bool = False
    """No program has a reason to, so a write that names no origin is refused too."""

    def listen(self, port: int) -> socket.socket:
        keep_secret(self.key)
        try:
            family, _, _, _, address = socket.getaddrinfo(self.host or "0.0.0.0", port, type=socket.SOCK_STREAM)[0]
            if not self.key and not _is_loopback(str(address[0])):
                raise InputError(f"Other machines could reach {address[0]}, so a key is needed. Set SDGQ_API_KEY.")
            return socket.create_server((str(address[0]), port), family=family, backlog=2048)
        except OSError as error:
            remedy = "Correct --host." if isinstance(error, socket.gaierror) else "Choose another --port."
            raise InputError(f"Cannot listen on {self.host}:{port} ({error.strerror}). {remedy}") from error

    def refusal(self, method: str, path: str, headers: Headers) -> ApiError | None:
        if self.key:
            scheme, key = _credentials(headers.get("authorization", ""))
            if path not in self.keyless_paths and not secrets.compare_digest(key, self.key.encode(errors="replace")):
                return ApiError(401, "The API key is missing or wrong.", "invalid_api_key")
            if scheme != "basic":
                return None  # A browser adds a saved login to any site's request, but never a bearer's key.
        elif not self._is_own_name(headers.get("host", "")):
            # A site that points its own name at loopback would count as this server's own origin.
            return ApiError(400, "With no key, this server answers only as localhost or 127.0.0.1.", "invalid_host")
        is_nameless = self.only_its_page_writes and method not in ("GET", "HEAD") and "origin" not in headers
        if is_nameless or _is_from_another_site(path, headers):
            return ApiError(403, "This server takes no requests from the pages of other sites.", "invalid_origin")
        return None

    def around(self, app: ASGIApp, refuse: Callable[[ApiError], Response]) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            error = scope["type"] == "http" and self.refusal(scope["method"], scope["path"], Headers(scope=scope))
            await (refuse(error) if error else app)(scope, receive, send)

        return guarded

    def _is_own_name(self, host: str) -> bool:
        name = (host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]).lower()
        return name in (*_LOCAL_NAMES, self.host.lower()) or _is_loopback(name)


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


def _credentials(authorization: str) -> tuple[str, bytes]:
    """The scheme, and a client's bearer key or the password of a browser's login."""
    if not authorization.lower().startswith("basic "):
        return "bearer", authorization.removeprefix("Bearer ").encode("latin-1")
    try:
        return "basic", base64.b64decode(authorization[len("basic ") :]).partition(b":")[2]
    except ValueError:
        return "basic", b""


def _is_from_another_site(path: str, headers: Headers) -> bool:
    """It holds for GET too, by which the dashboard requeues jobs. Only a link to the front page is let through."""
    if site := headers.get("sec-fetch-site"):
        is_link = path == "/" and headers.get("sec-fetch-dest") == "document"
        return site not in ("same-origin", "none") and not is_link
    # Browsers send Sec-Fetch-Site only to loopback and over TLS.
    source = headers.get("origin") or (headers.get("referer", "") if path != "/" else "")
    return bool(source) and source.partition("://")[2].partition("/")[0].lower() != headers.get("host", "").lower()
