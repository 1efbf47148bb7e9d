"""The front end for stdin: it finds the layout of the seeds, which turns texts into fields and back."""
