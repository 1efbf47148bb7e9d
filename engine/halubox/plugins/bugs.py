"""Logs an unexpected error, and says whose it is."""

from halubox.runner import Runner

BUGS = (Exception, SystemExit)
"""What others' code may raise without ending the engine."""
BUG_CHARS = 500


def log_bug(what: str, error: BaseException) -> str:
    """Logs the traceback, and returns one line for the user."""
    import logging
    import traceback

    logging.getLogger("halubox").error("%s", what, exc_info=error)
    return f"{what}: {traceback.format_exception_only(error)[-1].strip()[:BUG_CHARS]}"


def blame(error: BaseException, runner: type[Runner] | None = None) -> str:
    """Logs an unexpected error, and says whose bug it is."""
    import traceback

    if runner is None:
        return log_bug("a bug in halubox, not in the program", error)
    package = runner.__module__.partition(".")[0]
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    # With no frame of its own, a runner may still have returned something unfit.
    whose = "the" if any(name.partition(".")[0] == package for name in modules) else "halubox or in the"
    return log_bug(f"a bug in {whose} {runner.name} runner ({package}), not in the program", error)
