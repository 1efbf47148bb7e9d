"""Finds the cases and public data that lie beside the checkout, where there are any."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(name):
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"needs ../shared/{name}")
    return path


def shared_rows(name):
    return [json.loads(line) for line in shared(name).read_text().splitlines() if line.strip()]
