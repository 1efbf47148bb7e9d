"""A sandbox that runs model-written code against tests and says why it failed."""

# Names load on first use: every cell and every `sandbox` command imports this package.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from halubox.async_sandbox import AsyncSandbox
    from halubox.cases import Checker, Compare, Job, Test
    from halubox.errors import HaluboxError, InputError, SandboxError
    from halubox.limits import Limits
    from halubox.results import Result
    from halubox.sandbox import Sandbox

__version__ = "0.1.0"
__all__ = [
    "AsyncSandbox",
    "Checker",
    "Compare",
    "HaluboxError",
    "InputError",
    "Job",
    "Limits",
    "Result",
    "Sandbox",
    "SandboxError",
    "Test",
]

_HOMES = {
    "AsyncSandbox": "async_sandbox",
    "Checker": "cases",
    "Compare": "cases",
    "HaluboxError": "errors",
    "InputError": "errors",
    "Job": "cases",
    "Limits": "limits",
    "Result": "results",
    "Sandbox": "sandbox",
    "SandboxError": "errors",
    "Test": "cases",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'halubox' has no attribute {name!r}")
        return getattr(__import__(f"halubox.{_HOMES[name]}", fromlist=[name]), name)
