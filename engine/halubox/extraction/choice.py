"""Chooses the solution among a reply's blocks, and adds what it needs from the others."""

import re
from collections import Counter

from halubox.extraction.fences import Block, fenced_blocks
from halubox.extraction.outline import WORD, Item, joined, members, outline
from halubox.extraction.prose import has_code, without_reasoning, without_sentences
from halubox.model.errors import InputError

_TAGS = {
    "python": ("python", "py", "python3", "py3", "python2", "pypy", "pypy3"),
    "cpp": ("cpp", "c++", "cxx", "cc", "g++", "c", "hpp", "c++11", "c++14", "c++17", "c++20", "cpp17"),
    "java": ("java",),
    "js": ("js", "javascript", "node", "nodejs", "mjs", "cjs"),
    "perl": ("perl", "pl", "perl5"),
}
_LANGUAGE_OF = {tag: language for language, tags in _TAGS.items() for tag in tags}
_NOT_SOURCE = frozenset(
    {"bash", "sh", "shell", "zsh", "console", "cmd", "powershell", "output", "input", "json", "pycon", "diff"}
)
_TRANSCRIPT = re.compile(r"\s*+(?:>>>|\$ |Traceback |(?:pip3?|npm|python3?|node|perl|javac?|g\+\+) [-\w])")
_READS = re.compile(
    r"\b(?:input\s*+\(|open\(0|(?:stdin|STDIN|cin|scanf|getchar|System\.in|readFileSync)\b)|<>"
)
_WRITES = re.compile(r"\b(?:print\w*+|stdout|cout|puts|putchar|say|System\.out|console\.log)\b")
_STUB = re.compile(r"(?::\s*+(?:\"++\s*+)?(?:pass|\.\.\.)?|\{\s*+(?:\.\.\.\s*+)?\};?)\Z")
_DEMO_NAME = re.compile(r"main$|Main$|[tT]est|check$|demo|example")
_ASSIGNED = re.compile(r"\b(\w++)\s*+=(?!=)")


class _Candidate:
    def __init__(self, block: Block, language: str) -> None:
        self.block = block
        self.items = outline(block.code, language)
        self.masked = "".join(item.masked for item in self.items)
        inner = [member for item in self.items if item.kind == "class" for member in members(item, language)]
        definitions = [item for item in self.items + inner if item.is_definition]
        self.defines = {item.name for item in definitions if not _STUB.search(item.masked.rstrip())}
        self.needs = set(WORD.findall(self.masked)) - set(_ASSIGNED.findall(self.masked)) - self.defines
        self.is_program = bool(_READS.search(self.masked.replace("<>(", "")) and _WRITES.search(self.masked))

    @property
    def is_solution(self) -> bool:
        return bool(self.defines) or self.is_program or any(map(_is_body_part, self.items))

    def rank(self, entry_point: str | None) -> tuple[bool, int, bool]:
        if entry_point in self.defines:
            return True, 0, self.block.is_closed
        if entry_point and any(_is_body_part(item) for item in self.items):
            kind = 4
        elif self.is_program or "Solution" in self.defines:
            kind = 3
        elif any(not _DEMO_NAME.match(name) for name in self.defines):
            kind = 2
        else:
            kind = int(has_code(self.block.code))
        return False, kind, self.block.is_closed


def _is_body_part(item: Item) -> bool:
    return item.kind == "statement" and "return" in item.words()


def language_name(language: str) -> str:
    """A language that is not built in keeps its name, which is then its only fence tag."""
    name = language.strip().lower()
    return _LANGUAGE_OF.get(name, name)


def extract_code(reply: str, language: str, *, entry_point: str | None = None) -> str:
    """The solution in a chat reply. Plain code, and a reply with no code, come back unchanged.

    `entry_point` names the function or method that the solution must define, if there is one.
    """
    if not isinstance(reply, str):
        raise InputError(f"a reply must be text, not {type(reply).__name__}")
    language = language_name(language)
    answer = without_reasoning(reply, language)
    blocks = fenced_blocks(answer, language)
    if not blocks:
        return without_sentences(answer, language)
    blocks = _without_excerpts(_in_language(blocks, language))
    if len(blocks) < 2:
        return blocks[0].code if blocks else ""
    candidates = [_Candidate(block, language) for block in blocks]
    return _assemble(candidates, _choose(candidates, entry_point), language)


def _in_language(blocks: list[Block], language: str) -> list[Block]:
    """Failing those, code in another language: the compiler then says what is wrong with it."""
    blocks = [block for block in blocks if block.code.strip()]
    sources = [one for one in blocks if one.tag not in _NOT_SOURCE and not _TRANSCRIPT.match(one.code)]
    tagged = [block for block in sources if language_name(block.tag) == language]
    untagged = [block for block in sources if not block.tag]
    if tagged and untagged and not any(_Candidate(block, language).is_solution for block in tagged):
        # Only an example of its use may have got a tag.
        defining = [block for block in untagged if _Candidate(block, language).defines]
        return defining + tagged
    return tagged or untagged or sources or blocks


def _without_excerpts(blocks: list[Block]) -> list[Block]:
    """Explanations quote the solution a few lines at a time."""
    kept = []
    longest: list[str] = []
    known: set[str] = set()
    for block in blocks:
        lines = [line.strip() for line in block.code.split("\n") if line.strip()]
        if len(lines) * 2 > len(longest) or not known.issuperset(lines):
            kept.append(block)
        if len(lines) >= len(longest):
            longest, known = lines, set(lines)
    return kept


def _choose(candidates: list[_Candidate], entry_point: str | None) -> int:
    """The last of the best rank, as a later version corrects an earlier one, unless it is only a helper."""
    ranks = [candidate.rank(entry_point) for candidate in candidates]
    best = max(ranks)
    tied = [index for index, rank in enumerate(ranks) if rank == best]
    if best[0] or best[1] > 2:
        return tied[-1]
    users = Counter(name for index in tied for name in candidates[index].needs)
    roots = [index for index in tied if not any(users[name] for name in candidates[index].defines)]
    return (roots or tied)[-1]


def _assemble(candidates: list[_Candidate], chosen: int, language: str) -> str:
    solution = candidates[chosen]
    corrections = {
        item.name: item
        for later in candidates[chosen + 1 :]
        if later.block.is_closed
        and all(item.is_definition or not item.masked.strip() for item in later.items)
        for item in later.items
        if item.name in later.defines and not _DEMO_NAME.match(item.name)
    }
    own = [
        _ended(corrections.pop(item.name)) if item.is_definition and item.name in corrections else item
        for item in solution.items
    ]
    borrowed = [_ended(item) for item in _borrow(candidates, chosen)]
    if not borrowed:
        return joined(own)
    if language == "java" and any(item.kind == "class" for item in own):
        methods = [item for item in borrowed if item.kind in ("function", "variable")]
        borrowed = [item for item in borrowed if item.kind in ("import", "class")]
        index = next(index for index, item in enumerate(own) if item.kind == "class")
        brace = own[index].masked.find("{") + 1
        text = own[index].text
        own[index] = own[index]._replace(text=f"{text[:brace]}\n{joined(methods)}{text[brace:]}")
    header = next((index for index, item in enumerate(own) if item.kind != "import"), len(own))
    borrowed.sort(key=lambda item: item.kind != "import")
    return joined([*map(_ended, own[:header]), *borrowed, *own[header:]])


def _borrow(candidates: list[_Candidate], chosen: int) -> list[Item]:
    """Definitions that the solution uses but lacks, with the imports of their blocks."""
    offers: dict[str, tuple[int, int]] = {}
    lenders = set()
    for index, other in enumerate(candidates):
        is_setup = index < chosen and not other.is_program
        if is_setup and all(item.kind == "import" or not item.masked.strip() for item in other.items):
            lenders.add(index)
        for place, item in enumerate(other.items):
            is_usable = other.block.is_closed and (item.is_definition or (is_setup and item.name))
            if index != chosen and is_usable:
                offers[item.name] = index, place
    for item in candidates[chosen].items:
        offers.pop(item.name, None)
    taken = set()
    wanted = list(candidates[chosen].needs)
    while wanted:
        if offer := offers.pop(wanted.pop(), None):
            taken.add(offer)
            lenders.add(offer[0])
            wanted.extend(candidates[offer[0]].items[offer[1]].words())
    return [
        item
        for index in sorted(lenders)
        for place, item in enumerate(candidates[index].items)
        if (index, place) in taken or item.kind == "import"
    ]


def _ended(item: Item) -> Item:
    return item if item.text.endswith("\n") else item._replace(text=item.text + "\n")
