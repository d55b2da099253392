"""Where the endpoint is, and what lets us in."""

import os
import re
import ssl
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from sdgq.errors import InputError
from sdgq.hashing import digest
from sdgq.output import keep_secret

_AZURE_VERSION = "api-version"
_OWN_KEY, _OPENAI_KEY = "SDGQ_ENDPOINT_KEY", "OPENAI_API_KEY"
_OPENAI = re.compile(r"https://([a-z]+\.)?api\.openai\.com(:443)?(/|\Z)", re.IGNORECASE)
_CREDENTIAL = re.compile(r"key|token|secret|sig|code|pass|auth", re.IGNORECASE)


class Endpoint(NamedTuple):
    url: str
    timeout: float = 600.0
    """Seconds of silence after which a request is given up."""
    ca_file: str | None = None
    client_cert: str | None = None
    client_key: str | None = None

    @property
    def base_url(self) -> str:
        return self.url.partition("?")[0]

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.url.partition("?")[2], keep_blank_values=True))

    def __str__(self) -> str:
        """Any value of the query may be a key."""
        scheme, _, rest = self.base_url.partition("://")
        query = "&".join(f"{name}=***" if value else "***" for name, value in self.query.items())
        return f"{scheme}://{'***@' * ('@' in rest)}{rest.rpartition('@')[2]}{query and '?'}{query}"

    def digest(self) -> str:
        """Tells one server from another, and stays the same when a password or a key in the URL is changed."""
        parts = urlsplit(self.base_url)
        query = {name: value for name, value in self.query.items() if not _CREDENTIAL.search(name)}
        return digest(parts.netloc.rpartition("@")[2].lower(), parts.path.rstrip("/"), query)

    @property
    def is_openai(self) -> bool:
        """Whether it is where the user's OPENAI_ variables are meant to go."""
        named = os.environ.get("OPENAI_BASE_URL", "").strip().partition("?")[0].rstrip("/")
        is_named = "://" in named and f"{self.base_url}/".startswith(f"{named}/")
        return is_named or bool(_OPENAI.match(self.base_url))

    @property
    def key_variable(self) -> str:
        is_set = {name: bool(os.environ.get(name, "").strip()) for name in (_OPENAI_KEY, _OWN_KEY)}
        return _OPENAI_KEY if self.is_openai and (is_set[_OPENAI_KEY] or not is_set[_OWN_KEY]) else _OWN_KEY

    def key(self) -> str:
        """Checks the address and the key. From here on, no secret of either is shown."""
        key = os.environ.get(self.key_variable, "").strip()
        try:
            parts = urlsplit(self.url)
            is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_url = False
        if not (is_url and self.url.isprintable()):
            raise InputError("--endpoint-url is no URL. Write it as http://HOST:PORT/v1.")
        pairs = (pair.split("=", 1) for pair in parts.query.split("&"))
        written = [parts.password or "", *(pair[-1] for pair in pairs if pair[0] != _AZURE_VERSION)]
        keep_secret(key, *written, *map(unquote, written))
        if not (key.isascii() and key.isprintable()):
            raise InputError(
                f"{self.key_variable} has a line break, or another character that no key has. Set it again."
            )
        return key

    def headers(self) -> dict[str, str]:
        """Azure's dated API takes the key in a header of its own."""
        return {"api-key": self.key()} if _AZURE_VERSION in self.query else {}

    def tls(self) -> ssl.SSLContext | bool:
        if not (self.ca_file or self.client_cert):
            return True
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
            if self.client_cert:
                password = os.environ.get("SDGQ_TLS_KEY_PASSWORD", "")
                context.load_cert_chain(self.client_cert, self.client_key, password)
        except OSError as error:
            remedy = "They must be PEM; a key's password goes in SDGQ_TLS_KEY_PASSWORD."
            raise InputError(f"Cannot load the TLS files ({error}). {remedy}") from error
        return context
