"""A sandbox that runs model-written code against tests and says why it failed."""

from halubox.lazy import load_on_first_use

# Names load on first use: every cell and every `sandbox` command imports this package.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from halubox.async_sandbox import AsyncSandbox
    from halubox.model.errors import HaluboxError, InputError, SandboxError
    from halubox.model.jobs import Checker, Compare, Job, Test
    from halubox.model.limits import Limits
    from halubox.model.results import Result
    from halubox.sandbox import Sandbox

__version__ = "0.2.0"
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

if not TYPE_CHECKING:
    __getattr__ = load_on_first_use(
        __name__,
        {
            "async_sandbox": ("AsyncSandbox",),
            "code_eval": (),
            "model.errors": ("HaluboxError", "InputError", "SandboxError"),
            "model.jobs": ("Checker", "Compare", "Job", "Test"),
            "model.limits": ("Limits",),
            "model.results": ("Result",),
            "sandbox": ("Sandbox",),
        },
    )
