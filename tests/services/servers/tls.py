"""Certificates for the tests' own servers and clients."""

import subprocess
from pathlib import Path

from servers.process import LOOPBACK, PROGRAMS


def certificate(folder: Path, name: str) -> tuple[Path, Path]:
    """One that signs itself, and its key."""
    files = folder / f"{name}.pem", folder / f"{name}.key"
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -addext subjectAltName=IP:{LOOPBACK}"
    command = [PROGRAMS / "openssl", *request.split(), "-out", files[0], "-keyout", files[1]]
    subprocess.run(command, check=True, capture_output=True)
    return files
