"""Finding the processes of one sandbox, so that tests end only what they started."""

import time

import psutil


def keepers(box):
    cells = box._running().engine._shared.cells
    return [psutil.Process(cell.pid) for pool in cells._pools() for cell in list(pool._current)]


def family(box):
    """Outermost first."""
    return [process for keeper in keepers(box) for process in (keeper, *keeper.children(recursive=True))]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def named(processes, name):
    found = []
    for process in processes:
        try:
            if process.name() == name and is_alive(process):
                found.append(process)
        except psutil.NoSuchProcess:
            continue
    return found


def started_with(ending):
    """Our descendants that have such a word in their command."""
    found = []
    for process in psutil.Process().children(recursive=True):
        try:
            if any(word.endswith(ending) for word in process.cmdline()):
                found.append(process)
        except psutil.NoSuchProcess:
            continue
    return found


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value
