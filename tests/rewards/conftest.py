import pytest

from halubox.rewards import judging


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(judging, "PAUSES", (0, 0))
