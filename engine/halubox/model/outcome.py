"""What a process did: facts, with no verdict."""

from typing import Literal

from msgspec import Struct

Breach = Literal["time", "wall", "idle", "memory", "output", "disk", "processes", "syscall"]


class Outcome(Struct, frozen=True):
    """What came of one run. Everything in here that the program wrote is untrusted."""

    exit_code: int | None = None
    signal: int | None = None
    cpu_time: float = 0.0
    wall_time: float = 0.0
    busy_time: float = 0.0
    """For a sealed test or an interactor: the time that went to starting, running and waiting for a core."""
    idle_time: float = 0.0
    """Asleep or blocked. It is measured only under a limit on it."""
    memory: int = 0
    """Peak resident bytes."""
    breach: Breach | None = None
    """The limit that the program ran into."""
    syscall: str | None = None
    """The blocked call, when `breach` is "syscall"."""
    stdout: bytes = b""
    stderr: bytes = b""
    """The last 64 KiB of stderr."""
    stderr_cut: bool = False
    report: bytes = b""
    """What the program wrote to descriptor 3."""
    files: dict[str, bytes] = {}
    """The files that were asked for, by their path in the scratch folder."""
    transcript: bytes = b""
    was_left: bool = False
    """In an interactive test: the interactor ended the dialogue before the program did."""
    stays: bool = False
    """A resident command has answered, with the status in `exit_code`, and waits for another request."""
    interpreter_lost: bool = False
    """In a workspace: its interpreter has ended since the step before."""
    background_breaches: tuple[Breach, ...] = ()
    """In a workspace: the limits at which background processes have been ended since the step before."""

    @property
    def was_killed(self) -> bool:
        """Whether a SIGKILL ended the program that did not come from the supervisor."""
        return self.signal == 9 and self.breach is None
