"""Judge0's API, as its version 1.13.1 has it."""
