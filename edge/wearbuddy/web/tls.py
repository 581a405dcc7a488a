"""HTTPS, without which a browser gives a page on another machine no camera or microphone."""

import logging
import socket
import ssl
from datetime import datetime, timezone
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from wearbuddy.errors import InputError
from wearbuddy.files.private import write_private
from wearbuddy.settings import Settings

log = logging.getLogger(__name__)


def certificate_files(settings: Settings) -> tuple[Path, Path]:
    """The certificate and its key: the user's own, or else one that the first start signs for itself."""
    certificate = settings.certificate or settings.home / "tls" / "self-signed.pem"
    if not settings.certificate and not certificate.exists():
        write_private(certificate, _self_signed())
    key = settings.certificate_key or certificate
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InputError(
            f"{certificate} and {key} are not a PEM certificate and its unencrypted key: {error.strerror}."
        ) from error
    if not settings.certificate:
        fingerprint = x509.load_pem_x509_certificate(certificate.read_bytes()).fingerprint(hashes.SHA256())
        log.info(
            "A browser will warn about the self-signed certificate. Its SHA-256 is %s.", fingerprint.hex(":").upper()
        )
    return certificate, key


def _self_signed() -> bytes:
    """Its dates are fixed, since the clock may still say 1970."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=wearbuddy")
    own = socket.gethostname().encode("ascii", "ignore").decode() or "localhost"
    names = x509.SubjectAlternativeName([*map(x509.DNSName, ("localhost", own, f"{own}.local"))])
    start, end = (datetime(year, 1, 1, tzinfo=timezone.utc) for year in (2025, 2049))
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), start, end)
    certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    return certificate.public_bytes(pem) + key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
