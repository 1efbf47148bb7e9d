"""Exit statuses."""

OK, FAILED, BAD_INPUT, OUR_FAULT, INTERRUPTED = 0, 1, 2, 3, 130


def of_verdict(verdict: str) -> int:
    return {"passed": OK, "sandbox_error": OUR_FAULT}.get(verdict, FAILED)
