import pytest


@pytest.fixture(scope="session", autouse=True)
def cache_folder(request):
    """A cache that outlives the run, so that headers are precompiled once, apart from the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HALUBOX_CACHE", str(request.config.cache.mkdir("halubox")))
        yield


@pytest.fixture(scope="session")
def box(cache_folder):
    from halubox import Sandbox

    with Sandbox(workers=2) as sandbox:
        yield sandbox
