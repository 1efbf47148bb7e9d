"""The code that runs inside a cell.

It uses the standard library alone, and avoids its slow imports (typing, re, socket, signal),
because a cell's start is part of every `sandbox run`.
"""

INSIDE_ID = 1000
"""Who a program is inside a user namespace."""
JOB_FOLDER, SCRATCH_FOLDER = "/.job", "/tmp/.scratch"
