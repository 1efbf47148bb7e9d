"""`sandbox bench`: throughput on this machine."""
