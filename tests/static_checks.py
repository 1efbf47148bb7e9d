"""The static layer's findings for a source, as the runners' tests want them."""

from halubox.check.project import FolderProject
from halubox.check.static import findings_of


def static_findings(box, language, text, root=None, path=None):
    """With `root`, the text stands at `path` in that project."""
    found = box.check(text, language, path=path, project=root and FolderProject(root))
    assert found.error is None and found.alarms is not None, found.error
    return findings_of(path or "main", text, language, found.alarms)
