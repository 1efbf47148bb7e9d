"""Differential testing against a reference solution."""
