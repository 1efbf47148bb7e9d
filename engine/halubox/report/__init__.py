"""Run folders, for people: one self-contained page, and a table of several runs."""

from halubox.report.page import write_report

__all__ = ["write_report"]
