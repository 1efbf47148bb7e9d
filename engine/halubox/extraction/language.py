"""What extraction knows of a language: its fence tags, and its runner's reading of text."""

import functools
from typing import NamedTuple

from halubox.plugins.languages import runner_classes, syntax_of
from halubox.runner import Syntax


class Language(NamedTuple):
    name: str
    syntax: Syntax

    def takes(self, tag: str) -> bool:
        """A language may also accept the tag of a close relative."""
        return tag in (self.name, *self.syntax.fence_tags) or language_of_tag(tag) == self.name


@functools.cache
def _languages_by_tag() -> dict[str, str]:
    found: dict[str, str] = {}
    for name in runner_classes():
        found |= dict.fromkeys(syntax_of(name).fence_tags, name)
    for name, runner in runner_classes().items():
        found |= dict.fromkeys((name, *runner.aliases, *(end.lstrip(".") for end in runner.extensions)), name)
    return found


def language_of_tag(tag: str) -> str | None:
    """A version may follow the name, as in `python3.11`."""
    if tag in runner_classes():  # The usual case needs no parser of another language.
        return tag
    return _languages_by_tag().get(tag) or _languages_by_tag().get(tag.rstrip("0123456789."))


def named_language(name: str) -> Language:
    """A language that has no runner keeps its name, which is then its only fence tag."""
    name = name.strip().lower()
    known = language_of_tag(name)
    return Language(known, syntax_of(known)) if known else Language(name, Syntax())
