"""What one test may use."""

from msgspec import Struct

MIB = 1 << 20


class Limits(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Times are in seconds and sizes in MiB."""

    time: float = 2.0
    wall: float | None = None
    memory: float = 256.0
    stack: float = 64.0
    output: float = 16.0
    disk: float = 64.0
    processes: int = 64
    compile_time: float = 30.0
    deny_syscalls: tuple[str, ...] = ()

    @property
    def wall_seconds(self) -> float:
        return 3 * self.time + 1 if self.wall is None else self.wall
