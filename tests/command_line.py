import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def sandbox(*arguments, stdin="", cwd=None, **env):
    command = [sys.executable, "-m", "halubox", *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, cwd=cwd, env=os.environ | env, timeout=300
    )
