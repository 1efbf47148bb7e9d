"""Thin faces for agents' frameworks. Each needs its extra."""
