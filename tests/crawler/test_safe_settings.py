import os
import ssl
import sys
from datetime import UTC, datetime
from functools import partial
from ipaddress import ip_address
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.archive import StandIn, faults
from tests.crawler.harness import Crawls


def self_signed(path, host):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, host)])
    validity = datetime(2020, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, *validity)
    draft = draft.add_extension(
        x509.SubjectAlternativeName([x509.IPAddress(ip_address(host))]), False
    )
    pem = serialization.Encoding.PEM
    path.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        + draft.sign(key, hashes.SHA256()).public_bytes(pem)
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


@pytest.mark.parametrize(
    ("host", "trusted", "accepted"),
    [("127.0.0.1", True, True), ("127.0.0.1", False, False), ("127.0.0.2", True, False)],
)
def test_certificates_are_checked(folder, tmp_path, archive, host, trusted, accepted):
    certificate = tmp_path / "certificate.pem"
    secure = StandIn(archive.mails.values())
    secure.use_tls(self_signed(certificate, host))
    trust = partial(os.putenv, "SSL_CERT_FILE", str(certificate)) if trusted else None
    with secure:
        report = Crawls(folder, secure).run(prepare=trust)
    assert (report.ok, bool(secure.log)) == (accepted, accepted)
    assert accepted or "verif" in report.summary.lower()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_crawl_listens_on_no_port(crawls, archive):
    archive.stage("mbox", faults.SILENCE)
    crawls.start()
    crawls.wait_for_requests(1, "mbox")
    process = Path(f"/proc/{crawls.process.pid}")
    owned = {link.readlink().name for link in (process / "fd").iterdir()}
    rows = [line.split() for line in (process / "net" / "tcp").read_text().splitlines()[1:]]
    crawls.kill()
    established = "01"
    assert [row[3] for row in rows if f"socket:[{row[9]}]" in owned] == [established]
