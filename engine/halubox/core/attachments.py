"""Words for a program's command line."""

from msgspec import Struct


class Attachments(Struct, frozen=True):
    arguments: tuple[str, ...] = ()


NO_ATTACHMENTS = Attachments()
