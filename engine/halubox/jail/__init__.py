"""Cells: long-lived jails that run commands. Nothing here knows a language, test or label."""
