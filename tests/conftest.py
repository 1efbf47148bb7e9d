import pytest

from halubox import Sandbox


def pytest_addoption(parser):
    parser.addoption("--isolation", help="test in this mode only, and fail if it does not work")
    parser.addoption(
        "--runner", action="append", default=[], help="LANGUAGE=EXECUTABLE, for the shared sandbox"
    )


@pytest.fixture(scope="session", autouse=True)
def cache_folder(request):
    """A cache that outlives the run, so that headers are precompiled once, apart from the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HALUBOX_CACHE", str(request.config.cache.mkdir("halubox")))
        yield


@pytest.fixture(scope="session")
def box(request, cache_folder):
    choices = (choice.partition("=") for choice in request.config.getoption("--runner"))
    runners = {language: {"executable": executable} for language, _, executable in choices}
    with Sandbox(2, request.config.getoption("--isolation") or "auto", runners=runners) as sandbox:
        yield sandbox
