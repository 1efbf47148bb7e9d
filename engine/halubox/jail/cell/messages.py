"""What the engine tells a cell. Imported there for type checking only.

The engine sends a `Start`, a `Setup` and then `Batch`es, each marshalled behind its length.
A batch leaves out the fields that are as in the one before.
The cell answers the setup and each batch with one MessagePack frame: a string if it has failed,
or else a list of outcomes. An empty frame only says that it is still at work.

A workspace's steps may overlap, and must never make its cell wait. So each comes as two descriptors: a
file that holds the batch and then takes the frame, and a socket. On that the cell sends "." now and then,
and "!" when it has answered. The engine cancels the step by hanging up.
"""

from typing import NotRequired, TypedDict


class Start(TypedDict):
    """The keeper's first message."""

    mode: str
    engine: int  # the engine's pid
    as_root: bool
    folder: str  # on the host, to remove at the end; or empty
    nsjail: list[str]  # the command that builds the cell in that mode


class Setup(TypedDict):
    """The supervisor's first message."""

    mode: str
    workspace: bool  # it serves steps, and in a namespace it has a loopback network
    folder: str
    binds: list[tuple[str, str]]  # host path, path in the cell
    hidden: list[tuple[str, str]]  # like binds, for what lies within them and must not be read
    links: list[tuple[str, str]]  # path in the cell, target
    scratch_links: list[tuple[str, str]]  # like links, but laid anew in each scratch mount
    user: int | None  # the id to switch to, when started by root
    counts_forks: bool  # RLIMIT_NPROC cannot be relied on
    landlock_abi: int
    exec_launcher: list[str]
    launcher_module: str
    accounts: dict[str, str]  # the text of /etc/passwd and its like, by path
    probe: "Batch"  # what proves that the cell works: see probe.py


class Policy(TypedDict):
    key: str
    program: bytes  # BPF
    architecture: int
    numbers: dict[str, int]
    denied: list[str]  # calls that the job denies, on top of the built-in policy
    tracing: bool
    open_files: int  # how many descriptors a program may hold


class Quota(TypedDict):
    """A run's limits, in seconds and bytes."""

    time: float
    wall: float
    idle: float | None
    memory: int
    stack: int
    output: int
    stderr_kept: int
    disk: int
    processes: int
    data: int  # the backstop on untouched memory, or -1


class Batch(TypedDict):
    """One command, run once for each input. A cell may answer only the first few."""

    argv: tuple[str, ...]
    env: dict[str, str]
    warm: tuple[str, ...]
    quota: Quota
    policy: Policy
    job_files: dict[str, bytes]
    scratch_files: dict[str, bytes]
    collect: list[str]
    inputs: list[tuple[bytes, bytes]]  # stdin and token's line
    stop_on_failure: bool
    resident: bool  # the command stays, and each stdin is a request to it
    serial: bool  # resident for this batch alone, and each answer is a test's outcome
    may_hide: bool  # the first process may make itself undumpable, once
    link: (
        str  # "own" for a call test; or, with two pipes after it, "server", "test", "player" or "interactor"
    )
    step: NotRequired[str]  # in a workspace: "exec", "interpret", or "read" or "write" of the path in argv
    background_time: NotRequired[float]  # the CPU time of what a step leaves running
