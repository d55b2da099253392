import shutil
import subprocess

import pytest
import trustme

from tests.support.processes import free_port, until

SERVER = shutil.which("redis-server") or shutil.which("valkey-server")


@pytest.mark.skipif(not SERVER, reason="needs a Redis built with TLS")
def test_a_run_over_rediss_with_a_password_that_is_never_shown(sdgq, endpoint, tmp_path):
    authority, port, ca, pem = trustme.CA(), free_port(), tmp_path / "ca.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    settings = {"bind": "127.0.0.1", "port": 0, "tls-port": port, "tls-cert-file": pem, "tls-key-file": pem}
    settings |= {"tls-auth-clients": "no", "requirepass": "hunter2", "logfile": (log := sdgq.write("redis.log", ""))}
    flags = [str(word) for name, value in settings.items() for word in (f"--{name}", value)]
    sdgq.started.append(subprocess.Popen([SERVER, *flags], cwd=tmp_path))
    until(lambda: "Ready to accept" in log.read_text())

    url = f"rediss://:hunter2@127.0.0.1:{port}?ssl_ca_certs={ca}"
    done = sdgq("run", *sdgq.numbers(3), *endpoint.flags, "--redis-url", url)
    assert "3 train rows" in done.stdout and "hunter2" not in done.stderr
    assert "refused the password" in sdgq("status", "--redis-url", url.replace("hunter2", "wrong"), code=1).stderr
