import pytest

from halubox import Sandbox


def pytest_addoption(parser):
    parser.addoption("--isolation", help="test containment in this mode only, and fail if it does not work")


@pytest.fixture(scope="session", autouse=True)
def cache_folder(request):
    """A cache that outlives the run, so that headers are precompiled once, apart from the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HALUBOX_CACHE", str(request.config.cache.mkdir("halubox")))
        yield


@pytest.fixture(scope="session")
def box(cache_folder):
    with Sandbox(workers=2) as sandbox:
        yield sandbox
