"""The keeper: a cell's outermost process. When the supervisor or the engine goes, it ends the rest."""

from __future__ import annotations

import os
import select

from halubox.jail.cell import folders, namespaces, procfs, supervisor, ulimits, wire
from halubox.jail.cell.kernel import (
    PR_SET_CHILD_SUBREAPER,
    PR_SET_PDEATHSIG,
    SIGKILL,
    describe,
    prctl,
    process_handle,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from halubox.jail.cell.messages import Start


def _volunteer_for_oom() -> None:
    """If the host runs out of memory, the kernel should take a cell and not its embedder."""
    try:
        with open("/proc/self/oom_score_adj", "w") as file:
            file.write("1000")
    except OSError:
        pass


def _start_supervisor(start: Start) -> int:
    if not os.path.exists(f"/proc/self/task/{os.getpid()}/children"):
        raise OSError("the kernel does not list a process's children (CONFIG_PROC_CHILDREN)")
    if start["mode"] == "namespaces":
        namespaces.unshare_identity(start["as_root"])
    pid = os.fork()
    if pid:
        return pid
    if start["mode"] != "nsjail":
        supervisor.main()
    try:
        prctl(PR_SET_PDEATHSIG, SIGKILL)
        os.execv(start["nsjail"][0], start["nsjail"])
    except OSError as error:
        wire.send(f"{start['nsjail'][0]}: {error}")
    finally:
        os._exit(1)


def main() -> None:
    os.setsid()  # out of reach of the terminal's Ctrl-C
    procfs.close_descriptors(wire.ENGINE + 1)
    os.chdir("/")
    ulimits.lift_soft_limits()
    _volunteer_for_oom()
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    folder = ""
    try:
        start: Start = wire.receive()
        folder = start["folder"]
        endings = select.poll()
        # The socket alone is not enough: a fork of the engine may hold its other end.
        endings.register(process_handle(start["engine"]), select.POLLIN)
        endings.register(wire.ENGINE, select.POLLRDHUP)
        endings.register(process_handle(_start_supervisor(start)), select.POLLIN)
        endings.poll()
    except (EOFError, KeyboardInterrupt):
        pass
    except OSError as error:
        wire.send(describe(error))
    finally:
        procfs.end_own_descendants()
        if folder:
            folders.remove(folder)
        os._exit(0)
