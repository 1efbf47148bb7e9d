"""Choosing the isolation."""

import subprocess

import pytest

from halubox import Sandbox, SandboxError
from halubox.jail import modes
from halubox.plugins.languages import runner_classes


def host_has_namespaces():
    probe = ["unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", "--mount-proc", "true"]
    return subprocess.run(probe, capture_output=True).returncode == 0


def test_auto_takes_the_strongest_mode_and_runs_every_language(box):
    assert box.isolation == ("namespaces" if host_has_namespaces() else "landlock")
    for name, runner in runner_classes().items():
        result = box.run(runner.self_test, name, [{"input": "1 2", "output": "3"}])
        assert (result.verdict, result.isolation) == ("passed", box.isolation), result.error


@pytest.fixture
def mounts_fail(monkeypatch):
    """As on Ubuntu 24.04, where a namespace can be made but nothing mounted in it."""
    messages = modes.Plan.messages

    def with_a_bad_mount(plan, *arguments):
        start, setup = messages(plan, *arguments)
        if plan.mode != "landlock":
            setup["binds"] = [*setup["binds"], ("/absent", "/absent")]
        return start, setup

    monkeypatch.setattr(modes.Plan, "messages", with_a_bad_mount)


def test_auto_probes_by_mounting(mounts_fail):
    with Sandbox(1) as box:
        assert box.isolation == "landlock"


def test_a_chosen_mode_never_falls_back(mounts_fail):
    with pytest.raises(SandboxError, match="user namespaces"), Sandbox(1, "namespaces"):
        pass


def test_with_no_mode_nothing_runs(mounts_fail, monkeypatch):
    monkeypatch.setattr(modes, "landlock_version", lambda: 0)
    with pytest.raises(SandboxError, match=r"no isolation works.*sysctl.*lsm="):
        Sandbox(1).run("pass", "python", [{"input": ""}])
