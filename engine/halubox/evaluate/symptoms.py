"""What an error's own words show: the survey's symptom type, and the name that was invented."""

from halubox.evaluate.records import Invented, Symptom
from halubox.grading.degeneration.words import ends_unfinished, split_words, unmatched
from halubox.model.results import Error, Result
from halubox.plugins.languages import syntax_of
from halubox.runner import Clue, Syntax

_LIMITS = ("time_limit", "memory_limit", "output_limit")
_NAME_CHARS = 100


def classify(result: Result, source: str) -> tuple[Symptom | None, Invented | None]:
    """None where the evidence fits no type."""
    error, label = result.error, result.hallucination.subcategory if result.hallucination else None
    if error is None or result.language is None or result.verdict in ("sandbox_error", "forbidden_syscall"):
        return None, None
    if not source.strip():
        return "incomplete_generation", None
    if result.verdict in _LIMITS or label == "physical_constraint":
        return "resource_mishandling", None
    if result.verdict == "wrong_answer":
        return "incorrect_logic", None
    syntax = syntax_of(result.language)
    clue = syntax.clue(error.name, error.message)
    kind = clue and clue.kind
    if label in ("identity", "external_source") or (label == "logic_breakdown" and kind == "missing_module"):
        return _of_missing(clue, source, syntax, imported=label != "identity")
    if result.verdict == "compile_error" and kind in ("syntax", "cut_off"):
        stops_early = kind == "cut_off" or _stops_early(error, source, syntax)
        return ("incomplete_generation" if stops_early else "syntax_violation"), None
    if label == "structure_access" or (label == "logic_breakdown" and kind == "missing_name"):
        return "invalid_reference", None
    if clue and kind == "bad_call" and label == "data_compliance" and not _defines(source, clue.name, syntax):
        return "api_knowledge_conflict", None
    return None, None


def _of_missing(
    clue: Clue | None, source: str, syntax: Syntax, *, imported: bool
) -> tuple[Symptom | None, Invented | None]:
    if not (clue and clue.name and clue.kind in ("missing_module", "missing_name")):
        return (None if imported else "invalid_reference"), None
    is_own = not (imported or clue.owner) or (not imported and _defines(source, clue.owner, syntax))
    name = (clue.name if is_own else clue.spelling or clue.name)[:_NAME_CHARS]
    # A name that only the test uses is not one that the model made up.
    is_written = clue.name.lstrip("$@%").partition(".")[0] in source
    invented = Invented("module" if clue.kind == "missing_module" else "name", name) if is_written else None
    return "invalid_reference" if is_own else "api_knowledge_conflict", invented


def _defines(source: str, name: str, syntax: Syntax) -> bool:
    """Whether it is one of the program's own classes or functions."""
    last = name.replace("::", ".").rpartition(".")[2]
    outline = syntax.outline(syntax.closed(source), names=False)
    parts = outline.with_members if outline else []
    return name in ("this", "main") or any(part.name == last and part.kind != "variable" for part in parts)


def _stops_early(error: Error, source: str, syntax: Syntax) -> bool:
    """The error is at the end or in the tests, and the text ends in mid-line or inside of a block."""
    lines = source.rstrip().split("\n")
    words = split_words(source[-100_000:], syntax)
    at = min(error.line or len(lines), len(lines)) - 1
    margins = [len(line) - len(line.lstrip()) for line in lines[at:] if line.strip()]
    if not all(margin > margins[0] for margin in margins[1:]) and at < len(lines) - 3:
        return False
    is_inside = bool(unmatched(words)[0]) and (lines[-1][:1].isspace() or len(lines) == 1)
    return (ends_unfinished(words) or is_inside) and not lines[-1].endswith("}")
