"""The `sandbox` command. Each subcommand is a module here, imported only when it is used."""

import gc
import os
import sys


def main() -> None:
    if sys.argv[1:2] != ["run"]:
        from halubox.cli.dispatch import dispatch

        sys.exit(dispatch())
    # Scripts call this one in loops, and most of its time is start and exit.
    from halubox.jail import head_start

    head_start.begin(os.path.splitext("".join(sys.argv[2:3]))[1])
    gc.disable()
    from halubox.cli.dispatch import dispatch

    status = dispatch()
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)
