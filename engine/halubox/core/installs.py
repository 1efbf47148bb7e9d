"""Has a runner install the packages that the embedder asked for, before any cell starts."""

import os
import subprocess
from collections.abc import Sequence

from msgspec import structs

from halubox.jail.locations import cache_folder
from halubox.model.errors import SandboxError
from halubox.runner import Runner, Toolchain

INSTALL_SECONDS = 3600


def with_packages_installed(runner: type[Runner], toolchain: Toolchain) -> Toolchain:
    """Their folder becomes the first of the libraries."""
    folder = os.path.join(cache_folder(), "packages", runner.name)
    try:
        installed = runner(toolchain).install(folder, _run)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SandboxError(f"the packages for {runner.name} could not be installed: {error}") from None
    return structs.replace(toolchain, libraries=(installed, *toolchain.libraries))


def _run(command: Sequence[str]) -> None:
    # Programs may run as another user, who must be able to read the files.
    done = subprocess.run(
        command, capture_output=True, stdin=subprocess.DEVNULL, timeout=INSTALL_SECONDS, umask=0o022
    )
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[-500:]
        raise SandboxError(f"the packages could not be installed from wheels: {said}")
