"""The daemon's certificate: the user's own, or one that it makes and renews itself."""

import ipaddress
import socket
import ssl
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from ..settings import clock, daemon
from ..settings.errors import TokenOpsError
from ..settings.files import write_file
from ..settings.paths import tilde
from ..settings.sections.daemon import Tls

OURS = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "TokenOps daemon")])
LASTS = timedelta(days=820)  # Apple's systems refuse more than 825
RENEW_BEFORE = timedelta(days=365)  # it is renewed at a start, so leave time for a long run
LOCAL_NAMES = ("localhost", "127.0.0.1", "::1", daemon.MDNS_NAME)


def pair(tls: Tls, listening_as: Iterable[str]) -> tuple[str, str]:
    """The paths of the certificate and its key."""
    certificate, key = tls.folder / "cert.pem", tls.folder / "key.pem"
    now = datetime.fromtimestamp(clock.real_seconds(), UTC)
    try:
        names = set(map(_name, (*LOCAL_NAMES, socket.gethostname(), *listening_as, *tls.hostnames)))
        if _needs_making(certificate, key, names, now):
            certificate.unlink(missing_ok=True)  # so a kill cannot leave it beside another's key
            for path, pem in zip((key, certificate), _made(names, now), strict=True):
                write_file(path, pem)
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it is not a certificate in PEM"
        raise TokenOpsError(
            f"Cannot use cert.pem and key.pem in {tilde(tls.folder)}: {cause}. "
            "Replace them, or delete both to have new ones made."
        ) from None
    return str(certificate), str(key)


def _name(text: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(text.strip("[]")))
    except ValueError:
        return x509.DNSName(text.lower().encode("idna").decode())


def _needs_making(
    certificate: Path, key: Path, names: set[x509.GeneralName], now: datetime
) -> bool:
    if not certificate.exists():
        return True
    kept = x509.load_pem_x509_certificate(certificate.read_bytes())
    if kept.subject != OURS:
        return False  # the user's own is never replaced
    covered = kept.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    current = kept.not_valid_before_utc <= now < kept.not_valid_after_utc - RENEW_BEFORE
    return not (key.exists() and current and names <= set(covered))


def _made(names: set[x509.GeneralName], now: datetime) -> tuple[bytes, bytes]:
    """No authority: trusting it lets its key speak for these names and no others."""
    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    since = now - timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(
            OURS, OURS, key.public_key(), x509.random_serial_number(), since, since + LASTS
        )
        .add_extension(x509.SubjectAlternativeName(sorted(names, key=repr)), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret, certificate.public_bytes(pem)
