"""What an error's own words show: the survey's symptom type, and the name that was invented."""

import re

from halubox.evaluate.records import Invented, Symptom
from halubox.model.results import Error, Result


def _patterns(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern) for pattern in patterns]


_MODULES = _patterns(
    r"No module named '(?P<name>[^']+)'",
    r"^Cannot find (?:module|package) '(?P<name>[^']+)'",
    r"^No such built-in module: (?P<name>\S+)",
    r"^Can't locate (?P<name>\S+\.p[lm]) in @INC",
    r"^package (?P<name>\S+) does not exist",
    r"^(?P<name>\S+): No such file or directory",
)
_NAMES = _patterns(
    # Python
    r"^name '(?P<name>[^']+)' is not defined",
    r"^(?:module |type object )?'(?P<owner>[^']+)' (?:object )?has no attribute '(?P<name>[^']+)'",
    r"^cannot import name '(?P<name>[^']+)' from '(?P<owner>[^']+)'",
    # JavaScript
    r"^(?P<name>[\w$]+) is not (?:defined|a function|a constructor)",
    r"^(?P<owner>.+)\.(?P<name>[\w$]+) is not a (?:function|constructor)",
    r"module '(?P<owner>[^']+)' does not provide an export named '(?P<name>[^']+)'",
    # Perl
    r"^Undefined subroutine &(?:main::|(?P<owner>[\w:]+)::)?(?P<name>\w+) called",
    r'^(?:Global symbol|Bareword) "(?P<name>[^"]+)"',
    r'^"(?P<name>[^"]+)" is not exported by the (?P<owner>\S+) module',
    r"""^Can't locate object method "(?P<name>[^"]+)" via package "(?P<owner>[^"]+)\"""",
    # Java
    r"symbol: +(?:static|method|variable|class) (?:<.*?>)?(?P<name>[\w$]+)"
    r"(?:.*location: +(?:variable \S+ of type|@?\w+) (?P<owner>[\w$.\[\]]+))?",
    # C++
    r"'(?P<name>[^']+)' (?:is not a member of|in namespace) '(?P<owner>[^']+)'",
    r"'(?:const )?(?:class |struct )?(?P<owner>[\w:]+)[^']*'.* has no member named '(?P<name>[^']+)'",
    r"'(?P<name>[^']+)' (?:was not declared|has not been declared|does not name a)",
    r"^undefined reference to .(?P<name>[\w:]+)",
)
_BAD_CALLS = _patterns(
    r"(?P<name>\w+)\(\) (?:takes|missing|got|argument)",
    r"^(?P<name>\w+) expected (?:at \w+ )?\d+ argument",
    r"invalid keyword argument for (?P<name>\w+)",
    r"^no suitable \w+ found for (?P<name>\w+)",
    r"^(?:method|constructor) (?P<name>\w+) in .* cannot be applied",
    r"^(?:no matching function for call to|too \w+ arguments to function) '[^(]*?(?P<name>\w+)\(",
    r"^(?:Not enough|Too many) arguments for (?:subroutine ')?(?:\w+::)*(?P<name>\w+)",
)
_SYNTAX_NAMES = re.compile(
    r"(?:Syntax|Indentation|Tab)Error|syntax error|expected|premature\.eof|unclosed\.|not\.stmt|orphaned"
    r"|illegal\.(?:start|char|esc|line)|\w+\.without\.|invalid\.meth\.decl|empty\.char|class\.not\.allowed"
)
_SYNTAX_WORDS = re.compile(r"expected |stray |missing terminating|unterminated |a function-definition is not")
_AT_THE_END = re.compile(r"end of (?:input|file)|\bEOF\b|Missing right curly|unterminated (?:triple|comment)")
_LEFT_OPEN = re.compile(r"unterminated|unclosed|missing terminating|expected an indented block")
_DANGLING = (*"+-*/%=<&|,.([{:\\", " and", " or", " not", " in", " if", " else", " for")
_LIMITS = ("time_limit", "memory_limit", "output_limit")


def _search(patterns: list[re.Pattern[str]], message: str) -> dict[str, str] | None:
    for pattern in patterns:
        if found := pattern.search(message):
            return found.groupdict("")
    return None


def _declares_type(source: str, name: str) -> bool:
    word = re.escape(re.split(r"[.:]", name)[-1])
    kinds = "class|struct|interface|enum|record|namespace"
    declaration = rf"\b(?:{kinds})\s+{word}\b|\bpackage\s+{re.escape(name)}\b|\b{word}\s*=\s*\{{"
    return name in ("this", "main", "Main") or bool(word and re.search(declaration, source))


def _declares_function(source: str, name: str) -> bool:
    before = re.findall(rf"(\b\w+|[>\]])[ *&]+{re.escape(name)}\s*[({{]", source)
    callers = ("return", "new", "else", "in", "if", "and", "or", "not", "while", "print", ">", "]")
    defined = re.search(rf"[>\]] {re.escape(name)}\s*\([\w\s,<>\[\]&*:]*\)\s*\{{", source)
    return name == "__init__" or bool(defined) or any(word not in callers for word in before)


def _stops_early(error: Error, source: str) -> bool:
    if _AT_THE_END.search(error.message):
        return True
    lines = source.rstrip().split("\n")
    at = min(error.line or len(lines), len(lines)) - 1
    if "was never closed" in error.message:
        depth = [len(line) - len(line.lstrip()) for line in lines[at:] if line.strip()]
        return all(later > depth[0] for later in depth[1:])
    if error.line is None and "function-definition" in error.message:
        return True  # the test code began inside a function that was left open
    return at == len(lines) - 1 and (lines[-1].endswith(_DANGLING) or bool(_LEFT_OPEN.search(error.message)))


def _of_missing(
    error: Error, source: str, language: str | None, imported: bool
) -> tuple[Symptom | None, Invented | None]:
    if imported and (found := _search(_MODULES, error.message)):
        name = found["name"]
        name = name.removesuffix(".pm").replace("/", "::") if name.endswith(".pm") else name
        return "api_knowledge_conflict", Invented("module", name[:100])
    if not (found := _search(_NAMES, error.message)):
        return (None if imported else "invalid_reference"), None
    name, owner = found["name"], found.get("owner", "")
    if owner == "NoneType":  # the value is wrong, and the member may well be real
        return "invalid_reference", None
    if not owner or (not imported and _declares_type(source, owner)):
        return "invalid_reference", Invented("name", name[:100])
    if language == "js" and not imported and not re.fullmatch(r"[A-Z_]\w*", owner):
        owner = ""  # a variable's name would split the count of one invented method
    joint = "::" if language in ("cpp", "perl") else "."
    return "api_knowledge_conflict", Invented("name", f"{owner}{joint}{name}"[:100])


def classify(result: Result, source: str) -> tuple[Symptom | None, Invented | None]:
    """None where the evidence fits no type."""
    error, label = result.error, result.hallucination.subcategory if result.hallucination else None
    if error is None or result.verdict in ("sandbox_error", "forbidden_syscall"):
        return None, None
    if not source.strip():
        return "incomplete_generation", None
    if result.verdict in _LIMITS or label == "physical_constraint":
        return "resource_mishandling", None
    if result.verdict == "wrong_answer":
        return "incorrect_logic", None
    if label in ("identity", "external_source"):
        return _of_missing(error, source, result.language, imported=label == "external_source")
    if result.verdict == "compile_error" and (
        _SYNTAX_NAMES.match(error.name) or _SYNTAX_WORDS.match(error.message)
    ):
        return ("incomplete_generation" if _stops_early(error, source) else "syntax_violation"), None
    if label == "structure_access":
        return "invalid_reference", None
    if label == "logic_breakdown" and _search(_NAMES, error.message):
        return "invalid_reference", None
    call = _search(_BAD_CALLS, error.message) if label == "data_compliance" else None
    if call and not _declares_function(source, call["name"]):
        return "api_knowledge_conflict", None
    return None, None
