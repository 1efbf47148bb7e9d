"""The files and folders that `--tests` takes."""
