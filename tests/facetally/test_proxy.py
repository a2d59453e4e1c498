"""The documented Caddyfile, run by the real Caddy on loopback with its own local certificates."""

import os
import re
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress

import httpx
import pytest

from tests.support.processes import wait_until
from tests.support.reference import ROOT
from tests.support.servers import free_port

pytestmark = pytest.mark.sqlite

VISITOR, RECRUITER_ID = "127.0.0.77", "recruiters-id-42"
ON_LOOPBACK = """{{
admin off
default_bind 127.0.0.1
local_certs
skip_install_trust
ocsp_stapling off
http_port {}
https_port {}
"""


@contextmanager
def caddy(folder, ports):
    if not (program := shutil.which("caddy")):
        pytest.skip("needs Caddy on the PATH")
    documented = re.search(
        r"```caddyfile\s+\{(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S
    )
    text = documented[1].replace("study.example.org", "localhost").replace("8000", str(ports[2]))
    (folder / "Caddyfile").write_text(ON_LOOPBACK.format(*ports) + text)
    environment = {"PATH": os.defpath, "HOME": str(folder)}
    with (
        (log := folder / "caddy.log").open("w") as output,
        subprocess.Popen([program, "run"], cwd=folder, env=environment, stderr=output) as process,
    ):
        try:
            wait_until(lambda: "certificate obtained" in log.read_text() or process.poll())
            assert process.poll() is None, log.read_text()
            yield folder / ".local/share/caddy/pki/authorities/local/root.crt"
        finally:
            process.terminate()


def test_a_study_runs_behind_the_documented_proxy_and_no_log_names_anyone(installation, tmp_path):
    plain, secure, ours = ports = [free_port() for _ in range(3)]
    public = installation.environment["FACETALLY_PUBLIC_URL"] = f"https://localhost:{secure}"
    installation.run("study", "create", "survey", "--design", "occupation-status", "--pilot")
    link = re.search(r"https://\S+/join/\S+", installation.run("study", "open", "survey"))[0]
    with caddy(tmp_path, ports) as root:
        transport = httpx.HTTPTransport(
            ssl.create_default_context(cafile=root), local_address=VISITOR
        )
        with httpx.Client(transport=transport, base_url=public, timeout=60) as web:
            with installation.serving(port=ours):
                page = web.get(link, params={"id": RECRUITER_ID})
                assert 'data-page="consent"' in page.text
                assert "Secure" in page.headers["Set-Cookie"]
                assert page.headers["Strict-Transport-Security"].startswith("max-age=31536000")
                own = re.search(r'data-person="([^"]+)"', page.text)[1]
                agreed = web.post(own, data={"_action": "consent"}, follow_redirects=True)
                assert 'data-page="demographics"' in agreed.text
                assert web.get(f"http://localhost:{plain}/").headers["Location"][:6] == "https:"
                installation.environment |= {"SSL_CERT_FILE": str(root), "no_proxy": "*"}
                assert f"{public}/readyz responds" in installation.run("doctor")
                with socket.create_connection(("127.0.0.1", secure), 60, (VISITOR, 0)) as not_tls:
                    not_tls.sendall(b"hello, is this thing on?\n")
                    with suppress(ConnectionError):
                        not_tls.recv(100)
            for address in (f"{link}?id={RECRUITER_ID}", own):
                assert web.get(address, headers={"Referer": link}).status_code == 502
    assert "no issues (0 silenced)" in installation.run("check", "--deploy")
    logs = (tmp_path / "caddy.log").read_text() + (tmp_path / "server.log").read_text()
    assert '"status":502' in logs
    secrets = [VISITOR, RECRUITER_ID, link.split("/")[-2], own.split("/")[2]]
    assert [one for one in secrets if one in logs] == []
