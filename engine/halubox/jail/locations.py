"""Where halubox keeps its files."""

import os

CACHE_LAYOUT = "v1"


def cache_folder() -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.realpath(f"{os.environ.get('HALUBOX_CACHE') or home + '/halubox'}/{CACHE_LAYOUT}")
