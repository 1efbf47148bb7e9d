"""The refusal of test code that would pass any program."""

from halubox.runner import InputError


def idle_test_error(remedy: str) -> InputError:
    return InputError(f"the test code runs no check, so it proves nothing about any program: {remedy}")
