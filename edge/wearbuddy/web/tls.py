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

# Fixed, since the clock may still say 1970 when the certificate is made.
_VALID_FROM = datetime(2025, 1, 1, tzinfo=timezone.utc)
_VALID_UNTIL = datetime(2049, 1, 1, tzinfo=timezone.utc)


def certificate_files(settings: Settings) -> tuple[Path, Path]:
    """The certificate and its key: the user's own, or else one that the first start signs for itself."""
    certificate = settings.certificate or settings.home / "tls" / "self-signed.pem"
    if not settings.certificate and not certificate.exists():
        write_private(certificate, _self_signed())
    key = settings.certificate_key or certificate
    try:
        # Loaded only to check them. The empty password keeps OpenSSL from prompting for one.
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
    """A new certificate for this machine's names, followed by its key, as one PEM file."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=wearbuddy")
    hostname = socket.gethostname().encode("ascii", "ignore").decode() or "localhost"
    hosts = [x509.DNSName(host) for host in ("localhost", hostname, f"{hostname}.local")]
    builder = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=_VALID_FROM,
        not_valid_after=_VALID_UNTIL,
    )
    builder = builder.add_extension(x509.SubjectAlternativeName(hosts), critical=False)
    certificate = builder.sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    certificate_pem = certificate.public_bytes(pem)
    key_pem = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate_pem + key_pem
