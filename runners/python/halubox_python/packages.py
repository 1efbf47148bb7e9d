"""Installs the packages that the embedder names for programs. A job can never cause this.

It runs outside of any cell, since it needs the network. Only wheels are taken, so no package's code runs.
"""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence

from halubox.runner import InputError


def environment(
    executable: str, packages: Sequence[str], folder: str, run: Callable[[Sequence[str]], None]
) -> str:
    """The folder that holds them, made once for each interpreter and list."""
    for package in packages:
        if not package[0].isalnum() or any(sign in package for sign in "@/:\\"):
            raise InputError(
                f"runners.python.packages: {package!r} is not a name with a version, as in 'numpy>=2'"
            )
    real = os.path.realpath(executable)
    identity = repr((real, os.stat(real).st_mtime_ns, sorted(set(packages))))
    target = os.path.join(folder, hashlib.sha256(identity.encode()).hexdigest()[:24])
    if os.path.isdir(target):
        return target
    os.makedirs(folder, exist_ok=True)
    draft = tempfile.mkdtemp(dir=folder, prefix=".draft")
    try:
        if uv := shutil.which("uv"):
            installer = [
                uv,
                "pip",
                "install",
                "--compile-bytecode",
                "--link-mode=copy",
                "--python",
                executable,
            ]
        else:
            installer = [sys.executable, "-m", "pip", "--python", executable, "install", "--no-input"]
        run([*installer, "--quiet", "--only-binary", ":all:", "--target", draft, *packages])
        os.chmod(draft, 0o755)
        os.rename(draft, target)
    except OSError:
        if not os.path.isdir(target):  # Otherwise another process has won the race.
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return target
