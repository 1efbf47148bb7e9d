"""The HTTP service behind `sandbox serve`. Its routes are public; these modules are not."""
