"""What the built-in runners share. It is private, and stands on `halubox.runner` alone."""
