"""/run_code's languages `bash` and `pytest`."""

import base64
import os
import sys

import pytest


def test_bash(server):
    files = {"script.sh": base64.b64encode(b"given").decode()}
    done = server.run_code(
        "cat - script.sh | tee out; exit 3", language="bash", stdin="in ", files=files, fetch_files=["out"]
    )
    assert (done["status"], done["compile_result"], done["halubox"]["hallucination"]) == (
        "Failed",
        None,
        None,
    )
    assert (done["run_result"]["return_code"], done["run_result"]["stdout"]) == (3, "in given")
    assert base64.b64decode(done["files"]["out"]) == b"in given"
    assert server.run_code("[[ a < b ]]\r\n", language="bash")["status"] == "Success"
    assert (
        server.run_code("sleep 20", language="bash", run_timeout=0.5)["run_result"]["status"]
        == "TimeLimitExceeded"
    )


@pytest.mark.parametrize(
    ("code", "exit_code", "words"),
    [
        ("from m import x\ndef test_x(): assert x == 1", 0, "1 passed"),
        ("from m import x\ndef test_x(): assert x == 2", 1, "assert 1 == 2"),
        ("import no_such_package", 2, "no_such_package"),
        ("x = 1", 5, "no tests ran"),
    ],
)
def test_pytest(server, code, exit_code, words):
    files = {"m.py": base64.b64encode(b"x = 1").decode()}
    done = server.run_code(code, language="pytest", files=files, run_timeout=60)
    assert (done["status"], done["run_result"]["return_code"]) == (
        "Failed" if exit_code else "Success",
        exit_code,
    )
    assert words in done["run_result"]["stdout"]


def test_only_a_real_lack_of_pytest_is_the_sandboxs_fault(server, serving, tmp_path):
    forged = base64.b64encode(
        b"raise ModuleNotFoundError(\"No module named 'pytest'\", name='pytest')"
    ).decode()
    assert server.run_code("", language="pytest", files={"pytest.py": forged})["status"] == "Failed"
    config = tmp_path / "bare.toml"
    config.write_text(f'[runners.python]\nexecutable = "{os.path.realpath(sys.executable)}"\nflags = ["-S"]')
    with serving("--workers", 1, "--config", config) as bare:
        lacking = bare.run_code("def test_x(): pass", language="pytest")
    assert (lacking["status"], "--packages pytest" in lacking["message"]) == ("SandboxError", True)
