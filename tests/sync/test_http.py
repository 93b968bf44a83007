"""Links as they are in the field and the office. Every server here is the test's own, on loopback."""

import datetime
import ipaddress
import os
import select
import socket
import ssl
from contextlib import closing

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from fieldassist import FieldassistError
from fieldassist.settings import Settings
from fieldassist.sync import Unreachable, sources, sync
from fieldassist.sync.downloads import Downloads
from fieldassist.sync.releases import MANIFEST, Blob
from fieldassist.sync.sources import open_source

TOKEN = "s3cret-token"


def manifest_from(url, root, **settings):
    with open_source(url, Settings(**settings), root) as source:
        return b"".join(source(MANIFEST, 0))


@pytest.fixture
def published(it, monkeypatch):
    monkeypatch.delenv("FIELDASSIST_TOKEN", raising=False)
    it.publish("one")
    return (it.folder / MANIFEST).read_bytes()


@pytest.fixture
def other(it, script):
    with script("loopback").Server(it.folder) as running:
        yield running


@pytest.fixture
def secure(it, script, tmp_path):
    """Its certificate is its own authority, in ca.pem."""
    key, now, day = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    name = x509.Name.from_rfc4514_string("CN=Company")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (tmp_path / "ca.pem").write_bytes(certificate.public_bytes(pem))
    (tmp_path / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    with script("loopback").Server(it.folder, tls) as running:
        yield running


@pytest.fixture
def large(it, published):
    it.put(blob := Blob.of(content := os.urandom(500_000)), content)
    return blob


def fetch(server, blob, folder):
    with open_source(server.url, Settings(), folder) as source:
        return Blob.of(Downloads(source, folder).read(blob))


@pytest.mark.parametrize(("ranges", "sent"), [(True, 500_000), (False, 800_000)])
def test_a_cut_download_resumes(server, large, tmp_path, ranges, sent):
    server.ranges, server.cut_after = ranges, 300_000
    with pytest.raises(Unreachable, match="resumes"):
        fetch(server, large, tmp_path)
    server.cut_after = None
    assert fetch(server, large, tmp_path) == large and server.sent == sent


def test_a_damaged_part_of_a_download_is_fetched_again(server, large, tmp_path):
    (tmp_path / large.sha256).write_bytes(b"wrong")
    assert fetch(server, large, tmp_path) == large


@pytest.mark.parametrize("status", [200, 511])
def test_a_captive_portal_is_named_and_spoils_no_download(server, laptop, large, it, tmp_path, status):
    start = (it.folder / large.path).read_bytes()[:10]
    (tmp_path / large.sha256).write_bytes(start)
    page = b"\n<!DOCTYPE html><title>Hotel Wi-Fi</title>"
    server.intercept = lambda handler: handler.reply(status, page, {"Content-Type": "text/html"}) or True
    for attempt in (lambda: sync(laptop, server.url), lambda: fetch(server, large, tmp_path)):
        with pytest.raises(Unreachable, match="captive portal"):
            attempt()
    assert (tmp_path / large.sha256).read_bytes() == start


def test_https_needs_the_company_ca(secure, published, tmp_path):
    with pytest.raises(FieldassistError, match="ca_file"):
        manifest_from(secure.url, tmp_path, token=TOKEN)
    assert not secure.requests
    assert manifest_from(secure.url, tmp_path, ca_file="ca.pem", token=TOKEN) == published
    assert secure.requests[0][1]["Authorization"] == f"Bearer {TOKEN}"


def test_a_proxy_tunnels_https_and_never_sees_the_token(secure, other, published, tmp_path, monkeypatch, script):
    tunnels = []

    def tunnel(handler):
        tunnels.append((handler.path, str(handler.headers)))
        handler.close_connection = True
        with closing(socket.create_connection(secure.server_address)) as onward:
            handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            peers = {onward: handler.connection, handler.connection: onward}
            while data := (ready := select.select([*peers], [], [])[0][0]).recv(2**16):
                peers[ready].sendall(data)

    monkeypatch.setattr(script("loopback").Handler, "do_CONNECT", tunnel, raising=False)
    proxy = other.url.replace("//", "//me:pw@")
    assert manifest_from(secure.url, tmp_path, ca_file="ca.pem", token=TOKEN, proxy=proxy) == published
    ((target, headers),) = tunnels
    assert target in secure.url and "Proxy-Authorization" in headers and TOKEN not in headers


def test_plain_http_takes_the_proxy_but_never_with_a_token(server, other, published, tmp_path):
    assert manifest_from(server.url, tmp_path, proxy=other.url) == published
    assert manifest_from(server.url, tmp_path, proxy=other.url, token=TOKEN) == published
    assert [(path, "Authorization" in headers) for path, headers in other.requests] == [
        (f"{server.url}/{MANIFEST}", False)
    ]


def test_a_token_never_leaves_the_machine_over_plain_http(server, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_LOOPBACK", ())  # so that the test's server counts as another machine
    with pytest.raises(FieldassistError, match="never sent over plain HTTP"):
        manifest_from(server.url, tmp_path, token=TOKEN)
    assert not server.requests


def test_a_token_goes_to_its_own_source_alone(server, other, published, tmp_path):
    server.intercept = lambda handler: handler.reply(302, b"", {"Location": other.url + handler.path}) or True
    for url in (server.url, other.url):
        assert manifest_from(url, tmp_path, source=server.url, token=TOKEN) == published
    assert "Authorization" in server.requests[0][1]
    assert len(other.requests) == 2 and TOKEN not in str(other.requests)


def test_no_message_shows_a_secret(server, tmp_path):
    server.intercept = lambda handler: handler.reply(401, b"") or True
    for url, settings in (
        (f"{server.url}/?sig={TOKEN}", {}),
        (server.url.replace("//", f"//me:{TOKEN}@"), {}),
        (server.url, {"token": TOKEN}),
        (server.url, {"token": f"{TOKEN}\nx"}),
        (server.url, {"proxy": f"me:{TOKEN}@{server.url[7:]}"}),
    ):
        with pytest.raises(FieldassistError, match=r"token|proxy") as caught:
            manifest_from(url, tmp_path, **settings)
        assert TOKEN not in f"{caught.value} {Settings(**settings)!r}"
    assert server.requests[0][0] == f"/{MANIFEST}?sig={TOKEN}"


def test_a_scheduled_task_can_tell_no_link_from_a_fault(server, laptop, published, cli):
    server.intercept = lambda handler: handler.reply(503, b"") or True
    assert cli("sync", server.url).returncode == 3
    assert (done := cli("sync")).returncode == 1 and "No source is set" in done.stderr
