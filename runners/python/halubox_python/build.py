"""What a Python program is saved as, and how it is started."""
