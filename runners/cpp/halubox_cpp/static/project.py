"""The project's own headers that a source may include."""

import posixpath
import re
from collections import defaultdict

from halubox.runner import Source

_FOLDER = "project"
_INCLUDE = re.compile(rb'(?:#[ \t]*include(?:_next)?|__has_include[ \t]*\()[ \t]*([<"])([^>"\n]{1,300})[>"]')
_MOST_FILES, _MOST_BYTES = 2000, 32 << 20


def project_headers(source: Source) -> tuple[dict[str, bytes], tuple[str, ...]]:
    """The files for the cell, and the flags that find them.

    The build system is unknown, so a header that is not beside its includer is the nearest of its name.
    """
    by_name = defaultdict(list)
    for path in source.project.names():
        by_name[posixpath.basename(path)].append(path)

    files = {source.path: source.text.encode(errors="replace")}
    searched = {("-iquote", posixpath.dirname(source.path)): None}
    queue, size = [source.path], 0
    for includer in queue:
        for bracket, raw in _INCLUDE.findall(files[includer]):
            name, quoted = raw.decode(errors="replace"), bracket == b'"'
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(includer), name))
            elsewhere = [
                path for path in by_name[posixpath.basename(name)] if f"/{path}".endswith(f"/{name}")
            ]
            elsewhere.sort(key=lambda path: (-len(posixpath.commonpath([path, source.path])), len(path)))
            for path in [beside] * quoted + elsewhere:
                if path.startswith(("/", "../")) or len(files) > _MOST_FILES or size > _MOST_BYTES:
                    continue
                if path not in files:
                    if (content := source.project.read(path)) is None:
                        continue
                    files[path] = content
                    size += len(content)
                    queue.append(path)
                if not (quoted and path == beside):
                    searched["-iquote" if quoted else "-idirafter", path.removesuffix(name)] = None
                break
    if len(files) == 1:
        return {}, ()
    flags = tuple(word for flag, folder in searched for word in (flag, posixpath.join(_FOLDER, folder)))
    return {f"{_FOLDER}/{path}": content for path, content in files.items()}, flags


def shown(path: str) -> str:
    """A path in the compiler's messages, as the project knows it."""
    return posixpath.normpath(path).removeprefix(f"{_FOLDER}/")
