"""Gives a program the depth of recursion that its limit promises."""

from __future__ import annotations

import _thread
import ctypes
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# These versions also count calls through C, such as lru_cache's, against a limit that nothing can raise.
_COUNTS_C_CALLS = 0x030C0000 <= sys.hexversion < 0x030E0000
_C_CALLS_A_LEVEL = 4
_LARGEST = (1 << 31) - 1


def discount_frames() -> None:
    """Give back the depth that the shim's own frames take, as seen from the caller."""
    frames = 1  # The function that runs the program.
    frame = sys._getframe().f_back
    while frame:
        frames, frame = frames + 1, frame.f_back
    frames += sys.hexversion < 0x030C0000  # The call of `exec` counts too.
    real_get, real_set = sys.getrecursionlimit, sys.setrecursionlimit

    def getrecursionlimit() -> int:
        return real_get() - frames

    def setrecursionlimit(limit: int, /) -> None:
        real_set(min(limit + frames, _LARGEST) if type(limit) is int and 0 < limit <= _LARGEST else limit)
        if _COUNTS_C_CALLS:
            _raise_c_limit()

    real_set(real_get() + frames)
    vars(sys).update(getrecursionlimit=getrecursionlimit, setrecursionlimit=setrecursionlimit)
    for name in ("start_new_thread", "start_joinable_thread") if _COUNTS_C_CALLS else ():
        if hasattr(_thread, name):
            setattr(_thread, name, _raising_c_limit(getattr(_thread, name)))


def _raising_c_limit(start: Any) -> Any:
    def start_thread(function: Any, *arguments: Any, **options: Any) -> Any:
        def run(*given: Any, **named: Any) -> Any:
            _raise_c_limit()
            return function(*given, **named)

        return start(run, *arguments, **options)

    return start_thread


def _raise_c_limit() -> None:
    """The thread's counter is the one number that Py_LeaveRecursiveCall moves, if there is one."""
    get_state = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_Get", ctypes.pythonapi))
    state = (ctypes.c_int * 24).from_address(get_state())
    leave = ctypes.pythonapi.Py_LeaveRecursiveCall
    before = state[:]
    leave()
    moved = [index for index, number in enumerate(state[:]) if number == before[index] + 1]
    if len(moved) == 1:
        wanted = min(_C_CALLS_A_LEVEL * sys.getrecursionlimit(), _LARGEST // 2)
        state[moved[0]] = max(state[moved[0]], wanted)
