"""Turns a completion into a job. Nothing that a model writes makes this raise."""

from collections.abc import Mapping

from halubox.core.registry import runner_classes
from halubox.datasets.adapter import Problem
from halubox.datasets.model import Options
from halubox.datasets.programs import make_job
from halubox.extraction import extract_code
from halubox.extraction.choice import language_name
from halubox.extraction.fences import fenced_blocks
from halubox.extraction.prose import without_reasoning
from halubox.model.jobs import Job
from halubox.validation.fields import wrong
from halubox.validation.jobs import MAX_SOURCE

_NEUTRAL_TAGS = ("", "text", "txt", "plaintext", "code")


def reply_of(completion: object) -> str:
    """Of a conversation, the model's last message: a tool's output is not its answer."""
    if isinstance(completion, Mapping):
        completion = [completion]
    if isinstance(completion, list | tuple) and all(isinstance(turn, Mapping) for turn in completion):
        said = [turn.get("content") for turn in completion if turn.get("role") in (None, "assistant")]
        content = said[-1] if said else None
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content if isinstance(part, Mapping))
        completion = content if isinstance(content, str) else ""  # it may hold only a tool call
    if not isinstance(completion, str):
        raise wrong("a completion", completion, "a string or a list of messages")
    return completion.removeprefix("\ufeff").replace("\r\n", "\n")


def job_for(problem: Problem, reply: str, *, prelude: bool) -> Job | None:
    """None if the reply holds no program that could be run in the problem's language."""
    language = problem.job.language
    if len(reply) > MAX_SOURCE or "\0" in reply:
        return None
    try:
        if _names_another_language(reply, language) or not extract_code(reply, language).strip():
            return None
        return make_job(problem, reply, language, Options(prelude=prelude), verbatim=False)
    except (ValueError, LookupError, RecursionError):  # such as a lone surrogate
        return None


def _names_another_language(reply: str, language: str) -> bool:
    tags = {block.tag for block in fenced_blocks(without_reasoning(reply, language), language)}
    names = {language_name(name) for tag in tags for name in (tag, tag.rstrip("0123456789.") or tag)}
    return bool(names) and names.isdisjoint((language, *runner_classes()[language].aliases, *_NEUTRAL_TAGS))
