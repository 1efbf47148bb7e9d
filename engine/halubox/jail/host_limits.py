"""The embedder's hard ulimits, which no cell can raise.

A job that does not fit under them is refused, as running into one would look like its own fault.
"""

import resource
from typing import TYPE_CHECKING

from halubox.model.errors import SandboxError
from halubox.model.limits import MIB

if TYPE_CHECKING:
    from halubox.jail.cell.messages import Quota

OPEN_FILES, FEWEST_OPEN_FILES = 512, 62
LAUNCHER_DESCRIPTORS = 2
CELL_PROCESSES = 16
# Runtimes reserve far more than they touch: the JVM up to 4 GiB of address space.
DATA_SPARE, ADDRESS_SPARE = 512 * MIB, 4096 * MIB


def _require(kind: int, flag: str, needed: float, unit: int, setting: str | None) -> None:
    hard = resource.getrlimit(kind)[1]
    if hard != resource.RLIM_INFINITY and hard < needed:
        remedy = f"raise it, or lower limits.{setting}" if setting else "raise it"
        raise SandboxError(
            f"the hard ulimit -{flag} is {hard // unit}, and {-int(-needed // unit)} is needed: {remedy}"
        )


def open_files() -> int:
    """How many descriptors a program may hold."""
    _require(resource.RLIMIT_NOFILE, "n", FEWEST_OPEN_FILES + LAUNCHER_DESCRIPTORS, 1, None)
    return min(OPEN_FILES, resource.getrlimit(resource.RLIMIT_NOFILE)[1] - LAUNCHER_DESCRIPTORS)


def check_room(quota: "Quota") -> None:
    _require(resource.RLIMIT_DATA, "d", 2 * quota["memory"] + DATA_SPARE, 1024, "memory")
    _require(resource.RLIMIT_AS, "v", 2 * quota["memory"] + ADDRESS_SPARE, 1024, "memory")
    _require(resource.RLIMIT_STACK, "s", quota["stack"], 1024, "stack")
    _require(resource.RLIMIT_FSIZE, "f", quota["disk"], 1024, "disk")
    _require(resource.RLIMIT_CPU, "t", quota["time"] + 1, 1, "time")
    _require(resource.RLIMIT_NPROC, "u", quota["processes"] + CELL_PROCESSES, 1, "processes")
