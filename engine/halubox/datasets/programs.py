"""Turns a reply, or a row's own solution, into the job for a problem."""

import re

from msgspec import structs

from halubox.core.registry import find_language
from halubox.datasets.adapter import Problem
from halubox.datasets.model import Options
from halubox.datasets.prelude import with_prelude
from halubox.datasets.replies import evident_language
from halubox.extraction import complete, extract_code
from halubox.model.jobs import Job
from halubox.validation.fields import as_text
from halubox.validation.jobs import MAX_SOURCE

_MAIN_GUARD = re.compile(
    r"""^([ \t]*if\b) ?(?=[ (]*(?:__name__ *(?:==|in|is) *[(\[]?['"]__main__|['"]__main__['"] *== *__name__))""",  # noqa: E501
    re.MULTILINE,
)


def make_job(problem: Problem, code: str, language: str | None, options: Options, *, verbatim: bool) -> Job:
    if language is None and problem.any_language and not verbatim:
        language = evident_language(code)
    language = find_language(language or problem.job.language)
    code = as_text(code, "the sample", MAX_SOURCE)
    if verbatim:
        source = (problem.solution_prompt or problem.prompt or "") + code
    elif problem.prompt is None:
        source = extract_code(code, language, entry_point=problem.entry_point)
    else:
        closes = problem.test_closes_function
        source = complete(problem.prompt, code, language, problem.entry_point, test_closes_function=closes)
    if problem.as_module and language == "python":
        # Setting __name__ would take a line, and break pickle and dataclasses, which look the module up.
        source = _MAIN_GUARD.sub(r"\1 False and ", source)
    if options.prelude:
        source = with_prelude(source, language)
    return structs.replace(problem.job, language=language, source=as_text(source, "the program", MAX_SOURCE))
