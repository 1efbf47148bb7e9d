"""The static layer's findings for a source, as the runners' tests want them."""

from halubox import Job
from halubox.check.project import FolderProject
from halubox.check.static import findings_of, inspect
from halubox.runner import Source
from halubox.sandbox import on_engine


def static_findings(box, language, text, root=None, path=None):
    """With `root`, the text stands at `path` in that project."""
    source = root and Source(path, text, FolderProject(root))
    job = Job(language=language, source=text, tests=[])
    (found,) = on_engine(box, lambda engine, _: inspect(engine, job, source), [None])
    assert found.fault is None and found.alarms is not None, found.fault
    return findings_of(path or "main", text, found.alarms)
