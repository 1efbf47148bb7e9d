"""Reads and checks what users give: jobs, test files and settings."""
