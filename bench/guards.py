"""Remove each guard in turn from a copy of the engine, and see that its test then fails.

python bench/guards.py [GUARD...]
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
CELL = "jail/cell/"

# guard: (mode, tests, [(file, text, replacement)...]). Where two layers guard one thing, both go.
GUARDS = {
    "private tree": ("namespaces", "cannot_be_read", [("jail/tree.py", "SYSTEM = (", f"SYSTEM = ({str(CHECKOUT)!r},")]),
    "read-only tree": ("namespaces", "read_but_not_changed", [(CELL + "namespaces.py", 'make_read_only("/", AT_RECURSIVE)', "pass")]),
    "read-only job": ("namespaces", "rewrite_itself", [(CELL + "scratch.py", "namespaces.make_read_only(self.job)", "pass")]),
    "landlock": ("landlock", "cannot_be_read or jailed_too", [(CELL + "confinement.py", '("landlock_restrict_self", ruleset, 0),', "")]),
    "own /proc only": ("landlock", "command_line", [("jail/tree.py", '"/proc/stat")', '"/proc/stat", "/proc")'), ("jail/tree.py", '"/dev", "/proc", *', '"/dev", *')]),
    "chmod and utime": ("landlock", "cannot_be_changed", [(CELL + "metadata.py", "return errno.EPERM\n            if", "pass\n            if")]),
    "truncation on old Landlock": ("landlock", "read_but_not_changed", [("jail/bpf.py", "landlock_abi not in (1, 2)", "True")]),
    "environment": ("namespaces", "environment", [("core/cells.py", '"env": ENVIRONMENT |', '"env": {"K": os.environ.get("CALLER_KEY", "")} | ENVIRONMENT |')]),
    "capabilities": ("landlock", "privilege", [(CELL + "privileges.py", "    keep_capabilities()\n", "")]),
    "descriptors": ("namespaces", "privilege or forged", [(CELL + "confinement.py", 'steps.append(("close", CONTROL))', "pass")]),
    "answers stay outside": ("namespaces", "no_answer", [("core/grader.py", 'return stdin, b""', 'return stdin + (test.output or "").encode(), b""')]),
    "build cache": ("namespaces", "poisoned", [("core/cells.py", "[*paths, cache.assets]", '[*paths, cache.assets, cache.assets + "/../entries"]')]),
    "connect": ("landlock", "tcp_and_udp", [("jail/bpf.py", 'rules.add(ask, "bind connect")', 'rules.add(allow, "bind connect")')]),
    "fast open": ("landlock", "tcp_and_udp", [("jail/bpf.py", "rules.add(ask, name, rules.equals(index, MSG", "rules.add(allow, name, rules.equals(index, MSG")]),
    "udp": ("landlock", "tcp_and_udp", [("jail/bpf.py", 'rules.add(ask, "socket", internet', 'rules.add(allow, "socket", internet')]),
    "network namespace": ("namespaces", "second_wall", [(CELL + "namespaces.py", " | NEW_NETWORK)", ")")]),
    "landlock's tcp": ("landlock", "second_wall", [(CELL + "landlock.py", "CONNECT = 3", "CONNECT = 0")]),
    "unix sockets": ("landlock", "unix_sockets", [("jail/bpf.py", "if landlocked:  #", "if False:  #")]),
    "signals": ("namespaces", "signalled and launcher", [("jail/bpf.py", "ask, policy.SIGNALLING", "allow, policy.SIGNALLING"), (CELL + "probe.py", 'if facts.get("syscall") != "kill"', "if False")]),
    "steering": ("landlock", "signalled and outsider", [("jail/bpf.py", "ask, policy.STEERING", "allow, policy.STEERING")]),
    "launcher's memory": ("namespaces", "signalled and launcher", [(CELL + "launcher.py", "if libc.prctl(", "if 0 and libc.prctl(")]),
    "priority": ("namespaces", "priority", [("jail/bpf.py", "lib.ERRNO(0), policy", "lib.ALLOW, policy")]),
    "forbidden calls": ("namespaces", "is_named", [("jail/bpf.py", "lib.NOTIFY, policy.FORBIDDEN", "lib.ALLOW, policy.FORBIDDEN")]),
    "namespace flags": ("namespaces", "cloned", [("jail/bpf.py", 'ask, "clone", rules', 'allow, "clone", rules')]),
    "architectures": ("namespaces", "conventions", [("jail/bpf.py", "ACT_BADARCH, lib.NOTIFY", "ACT_BADARCH, lib.ALLOW")]),
    "memfd": ("namespaces", "not_to_exist", [("jail/policy.py", "access faccessat", "memfd_create access faccessat")]),
    "SysV IPC": ("namespaces", "ipc_object", [("jail/policy.py", "access faccessat", "shmget shmctl access faccessat")]),
    "leftover processes": ("namespaces", "no_process_is_left", [(CELL + "watch.py", "self._stop(None)", "pass")]),
    "fresh mount": ("namespaces", "changed_module", [(CELL + "scratch.py", " and self._state() == self._pristine", "")]),
    "fresh folder": ("landlock", "changed_module", [(CELL + "scratch.py", "folders.empty(self.work)", "pass")]),
    "cpu watch": ("namespaces", "cpu_time", [(CELL + "watch.py", 'meter.cpu - self._cpu_before - self._link_time > quota["time"]', "False")]),
    "cpu of unreaped children": ("namespaces", "cpu_time", [(CELL + "meter.py", ", cpu, self.seen_cpu)", ", cpu)")]),
    "wall watch": ("namespaces", "wall_time", [(CELL + "watch.py", 'return "wall" if', "return None if")]),
    "waiting for a core": ("namespaces", "waiting_for_a_core", [(CELL + "watch.py", " - meter.waited(elapsed)", "")]),
    "memory sum": ("namespaces", "test_memory and children", [(CELL + "meter.py", "        if len(sizes) > 1", "        return max(sizes, default=0)\n        if len(sizes) > 1")]),
    "shared memory": ("namespaces", "test_memory and dropped", [(CELL + "meter.py", "if shared_mappings:", "if False:")]),
    "output": ("namespaces", "test_output", [(CELL + "watch.py", "elif capture.overflowed:", "elif False:")]),
    "disk cap": ("namespaces", "test_disk and several", [(CELL + "scratch.py", "size={disk}", "size=64m")]),
    "inode cap": ("namespaces", "test_disk and small", [(CELL + "scratch.py", "nr_inodes={most_entries(disk)}", "nr_inodes=99999")]),
    "disk watch": ("landlock", "test_disk and several", [(CELL + "scratch.py", "return entries > self", "return False and 0\n        return entries > self")]),
    "deleted files": ("landlock", "test_disk and deleted", [(CELL + "scratch.py", "size += deleted.size", "pass")]),
    "mapped deleted files": ("landlock", "test_disk and mapped", [(CELL + "scratch.py", "if deleted.some_unmeasured:", "if False:")]),
    "denied calls": ("namespaces", "denied_calls_are_stopped and cpp", [(CELL + "guard.py", "False, self._excused_after_mark", "False, self._denied")]),
    "one start mark": ("namespaces", "denied_calls_are_stopped and cpp", [(CELL + "guard.py", "                self._excused = frozenset()", "                pass")]),
    "process rlimit": ("namespaces", "processes_and_threads", [(CELL + "confinement.py", "if processes is not None", "if False")]),
    "fork count": ("landlock", "processes_and_threads", [(CELL + "guard.py", "self._tasks_at_most += 1", "pass")]),
    "retry": ("namespaces", "killed_cell and supervisor", [("core/pool.py", "except CellLost:", "except MemoryError:")]),
    "keeper's watch": ("landlock", "embedder and kill", [(CELL + "keeper.py", 'endings.register(process_handle(start["engine"]), select.POLLIN)', "pass")]),
    "background watch": ("namespaces", "ended_at_a_limit and memory", [(CELL + "tasks.py", "if is_still and not", "if self._is_background and not")]),
    "a workspace's memory": ("namespaces", "memory_is_shared", [(CELL + "tasks.py", "return sum(task._held for task in others)", "return 0")]),
    "a workspace's forks": ("landlock", "processes_are_shared", [(CELL + "tasks.py", "for task in self._tasks for threads", "for task in self._tasks[-1:] for threads")]),
    "a waking interpreter": ("namespaces", "wakes_itself", [(CELL + "launcher.py", 'os.write(CONTROL, b"stirred")', "pass")]),
    "tcp buffers": ("namespaces", "holds_little", [(CELL + "namespaces.py", '("tcp_rmem", "tcp_wmem")', "()")]),
    "pinned links": ("namespaces", "launcher_starts_through", [(CELL + "scratch.py", "if os.path.exists(target):", "if False:")]),
}  # fmt: skip


def fails_without(mode, tests, changes):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        engine = shutil.copytree(CHECKOUT / "engine/halubox", Path(folder, "halubox"))
        for name, text, replacement in changes:
            source = (engine / name).read_text()
            assert text in source, f"{name} no longer has {text!r}"
            (engine / name).write_text(source.replace(text, replacement))
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-qx",
            "--tb=line",
            "tests/containment",
            "--isolation",
            mode,
        ]
        command += ["-k", tests, "-o", f"cache_dir={folder}/cache"]
        done = subprocess.run(
            command, cwd=CHECKOUT, env=os.environ | {"PYTHONPATH": folder}, capture_output=True, text=True
        )
    return next((line.split()[1] for line in done.stdout.splitlines() if line.startswith("FAILED")), None)


def main():
    unnoticed = []
    for guard in sys.argv[1:] or GUARDS:
        failed = fails_without(*GUARDS[guard])
        print(f"{guard:28} {failed or 'NO TEST FAILED'}", flush=True)
        unnoticed += [] if failed else [guard]
    return bool(unnoticed)


if __name__ == "__main__":
    sys.exit(main())
