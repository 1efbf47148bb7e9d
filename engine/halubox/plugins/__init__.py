"""What is installed: the plugins, and the languages that they add. Nothing here runs a program."""
