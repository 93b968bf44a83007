"""Reads a published folder's bytes, from a disk or over HTTP. Nothing here is believed yet."""

import os
import ssl
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx

from fieldassist.errors import FieldassistError
from fieldassist.settings import Settings
from fieldassist.sync.errors import Refused, Unreachable
from fieldassist.sync.releases import MANIFEST

# A file's path in the published folder, and the offset to start at.
Source = Callable[[str, int], Generator[bytes]]
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_LATER = (408, 429, 500, 502, 503, 504)


@contextmanager
def open_source(location: str, settings: Settings, root: Path) -> Iterator[Source]:
    """`root` is the folder that a relative `ca_file` is in."""
    if location.startswith("file:"):
        parts = urlsplit(location)
        location = url2pathname(f"//{parts.netloc}{parts.path}" if parts.netloc else parts.path)
    if "://" not in location:
        yield FolderSource(Path(location).expanduser())
        return
    url = _url(location)
    with _client(url, settings, root) as client:
        yield _WebSource(client, url)


class FolderSource:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __call__(self, path: str, offset: int) -> Generator[bytes]:
        try:
            if not (self._folder / MANIFEST).is_file():  # a stick's empty mount point is no fault of IT's
                raise Unreachable(f"{self._folder} cannot be reached, or nothing is published there (no {MANIFEST}).")
            if not (self._folder / path).is_file():
                raise _missing(path)
            with (self._folder / path).open("rb") as file:
                file.seek(offset)
                yield from iter(lambda: file.read(2**20), b"")
        except OSError as error:
            raise Unreachable(f"{self._folder} cannot be read ({error.strerror}).") from error


class _WebSource:
    def __init__(self, client: httpx.Client, url: httpx.URL) -> None:
        self._client, self._url = client, url
        self._name = str(url.copy_with(query=None))  # a bucket's query is a secret

    def __call__(self, path: str, offset: int) -> Generator[bytes]:
        url = self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{path}")
        headers = {"Range": f"bytes={offset}-"} if offset else {}
        headers |= {"Cache-Control": "no-cache"} if path == MANIFEST else {}
        try:
            with self._client.stream("GET", url, headers=headers) as response:
                if offset and response.status_code == 416:  # the file ends before the offset
                    return
                self._check_status(response, path)
                skip = 0 if response.status_code == 206 else offset  # not every server knows ranges
                may_be_page = "html" in response.headers.get("Content-Type", "")
                for chunk in response.iter_raw():
                    if may_be_page and chunk.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
                        raise self._portal()
                    may_be_page = False
                    yield chunk[skip:]
                    skip = max(0, skip - len(chunk))
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise FieldassistError(
                    f"The certificate of {self._name} is not trusted ({error}). Check the laptop's date; for a "
                    "company CA, set ca_file in settings.toml. On public Wi-Fi, a captive portal may be in the way."
                ) from None
            raise Unreachable(f"{self._name} cannot be reached ({error}). The next sync resumes.") from None

    def _check_status(self, response: httpx.Response, path: str) -> None:
        status = response.status_code
        if status == 511:
            raise self._portal()
        if status in _LATER:
            raise Unreachable(f"{self._name} cannot be reached (HTTP {status}). The next sync resumes.")
        if status == 404 and path != MANIFEST:
            raise _missing(path)
        if status not in (200, 206):
            setting = {401: "token", 403: "token", 407: "proxy"}.get(status, "source")
            raise FieldassistError(f"{self._name} answers HTTP {status} for {path}. Check {setting} in settings.toml.")

    def _portal(self) -> Unreachable:
        return Unreachable(
            f"Update refused (captive portal): a web page came in place of a file from {self._name}. "
            "Sign in to the network in a browser, and sync again."
        )


def _missing(path: str) -> Refused:
    return Refused("incomplete", f"the source lacks {path}. If it is still being copied, sync again later.")


def _url(location: str) -> httpx.URL:
    try:
        url = httpx.URL(location)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise FieldassistError("The source must be a folder, or a URL that starts with https:// or http://.")
    if url.userinfo:
        raise FieldassistError("The source's URL must hold no name or password. Set token in settings.toml instead.")
    return url


def _token(url: httpx.URL, settings: Settings) -> str:
    """A token belongs to the source in the settings, and goes to no other server."""
    token = os.environ.get("FIELDASSIST_TOKEN", "").strip() or settings.token.get_secret_value()
    origin = f"{url.scheme}://{url.netloc.decode()}/"
    if settings.source:
        own = _url(settings.source) if settings.source.lower().startswith(("http://", "https://")) else httpx.URL()
        token = token if f"{own.scheme}://{own.netloc.decode()}/" == origin else ""
    if not (token.isascii() and token.isprintable()):  # httpx would quote it in its error
        raise FieldassistError("The token holds a character that HTTP cannot carry. Copy it again.")
    if token and url.scheme == "http" and url.host not in _LOOPBACK:
        raise FieldassistError("A token is never sent over plain HTTP. Use an https:// source.")
    return token


def _client(url: httpx.URL, settings: Settings, root: Path) -> httpx.Client:
    token = _token(url, settings)
    headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {token}"} if token else {})
    authorities = httpx.create_ssl_context()
    authorities.load_default_certs()  # where Windows keeps a company's CA
    try:
        if settings.ca_file:
            authorities.load_verify_locations(root / settings.ca_file)
    except (OSError, ssl.SSLError) as error:
        raise FieldassistError(f"The ca_file {root / settings.ca_file} is no PEM file ({error.strerror}).") from None
    direct = bool(token) and url.scheme == "http"  # a proxy would read the token
    try:
        # httpx drops the token when a redirect leaves the origin.
        return httpx.Client(
            headers=headers,
            verify=authorities,
            proxy=None if direct else settings.proxy.get_secret_value() or None,
            trust_env=not direct,
            follow_redirects=True,
            timeout=httpx.Timeout(60, connect=15),
        )
    except (ValueError, httpx.InvalidURL, ImportError):
        raise FieldassistError("The proxy must be a URL such as http://proxy.example.com:8080.") from None
