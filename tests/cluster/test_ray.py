"""Ray contacts outside addresses by itself, so its tests run where there is only loopback."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from command_line import CHECKOUT

NAMESPACES = ["unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child"]
NAMESPACES += [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
# The shell stays as process 1, and reaps what a killed node leaves.
INIT = ["sh", "-c", '"$@"; exit $?', "sh"]
SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # A busy machine starts a cluster slowly.
    "RAY_NUM_REDIS_GET_RETRIES": "120",
    "RAY_raylet_start_wait_time_s": "120",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
}


@pytest.mark.slow
def test_on_a_local_cluster(request):
    """One test for all, so that parallel runs of the suite still start one cluster."""
    if not find_spec("ray"):
        pytest.skip("the extra `ray` is not installed")
    if not shutil.which("unshare") or subprocess.run([*NAMESPACES, "true"], capture_output=True).returncode:
        pytest.skip("Ray runs only in network and pid namespaces of its own, which cannot be made here")
    cache = request.config.cache.mkdir("halubox").parents[1]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # short, for the paths of Ray's sockets
        tests = [Path(__file__).with_name("on_cluster.py"), "-o", f"cache_dir={cache}"]
        env = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "PYTEST_"))}
        done = subprocess.run(
            [*NAMESPACES, *INIT, sys.executable, "-m", "pytest", "-q", *tests, f"--basetemp={folder}/tests"],
            env=env | SETTINGS | {"RAY_TMPDIR": folder},
            cwd=CHECKOUT,
            capture_output=True,
            text=True,
            timeout=900,
        )
    assert done.returncode == 0, done.stdout + done.stderr


def test_without_the_extra_one_line_names_it(tmp_path):
    (tmp_path / "jobs.jsonl").write_text('{"language": "python", "source": "", "tests": [{"input": ""}]}')
    code = "import sys; sys.modules['ray'] = None; from halubox.cli import main; main()"
    command = [sys.executable, "-c", code, "eval", "jobs.jsonl", "--out", "out", "--ray", "auto"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 2
    assert done.stderr == "sandbox: judging on a cluster needs Ray; install the extra 'ray'\n"
