"""The built-in workload: each runner's self-test, with a few tiny tests."""

import random

from halubox.model.jobs import Job, Test
from halubox.plugins.languages import runner_classes

TESTS_IN_A_JOB = 5


def salted(source: str) -> str:
    """The same program, as a text that no cache has seen."""
    blanks = "".join(random.SystemRandom().choices(" \t", k=64))
    return f"{source}\n{blanks}\n"


def new_job(language: str) -> Job:
    tests = [Test(input=f"{n} 7\n", output=f"{n + 7}\n") for n in range(TESTS_IN_A_JOB)]
    return Job(language=language, source=salted(runner_classes()[language].self_test), tests=tests)
