"""Checks limits and compare rules. The ranges are listed in docs/tests.md."""

from collections.abc import Mapping

from msgspec import structs

from halubox.grading.compare import RULES, kattis_rule
from halubox.model.errors import InputError
from halubox.model.jobs import Compare
from halubox.model.limits import MIB, Limits, Range, ranges_of
from halubox.validation.fields import (
    as_flag,
    as_mapping,
    as_number,
    as_strings,
    check_keys,
    show,
    suggestion,
    wrong,
)

DEFAULT_LIMITS = Limits()
DEFAULT_COMPARE = Compare()

_SECONDS = {"ms": 0.001, "s": 1.0, "sec": 1.0, "second": 1.0, "seconds": 1.0, "min": 60.0}
# "256 MB" in a problem's statement means MiB, so every spelling is binary.
_MEBIBYTES = {"b": 1 / MIB} | {
    prefix + suffix: 1024.0**power
    for power, prefix in enumerate("kmgt", start=-1)
    for suffix in ("", "b", "i", "ib")
}


_UNITS: dict[str, Mapping[str, float]] = {"seconds": _SECONDS, "MiB": _MEBIBYTES, "": {}}
_RANGES = ranges_of(Limits)
_LIMIT_SYNONYMS = {"cpu": "time", "cpu_time": "time", "timeout": "time", "time_limit": "time"} | {
    "wall_time": "wall",
    "memory_limit": "memory",
    "threads": "processes",
}


def parse_limits(value: object, base: Limits = DEFAULT_LIMITS) -> Limits:
    """`base` with the given keys replaced. A key set to None counts as not given."""
    if value is None:
        return base
    given = as_mapping(value, Limits, "limits", 'an object such as {"time": 2, "memory": 256}')
    check_keys(given, Limits.__struct_fields__, "limits", _LIMIT_SYNONYMS)
    changes = {key: _limit(key, amount) for key, amount in given.items() if amount is not None}
    return structs.replace(base, **changes)


def judge_limits(time: object, memory: object, base: Limits = DEFAULT_LIMITS) -> Limits:
    """A contest's limits. Judges let the stack grow as large as the memory."""
    limits = parse_limits({"time": time, "memory": memory}, base)
    stack = min(limits.memory, _RANGES["stack"].most)
    return limits if memory is None else structs.replace(limits, stack=stack)


def _limit(key: str, value: object) -> object:
    if key == "deny_syscalls":
        names = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return as_strings(names, "limits.deny_syscalls", 1024)
    return in_range(value, _RANGES[key], f"limits.{key}")


def in_range(value: object, allowed: Range, place: str) -> float:
    """A count, which has no unit, is a whole number."""
    amount = value if type(value) is float or type(value) is int else as_number(value, _UNITS[allowed.unit])
    if amount is None or not allowed.least <= amount <= allowed.most or (not allowed.unit and amount % 1):
        raise wrong(place, value, allowed.wanted)
    return float(amount) if allowed.unit else int(amount)


def parse_compare(value: object) -> Compare:
    """From a rule's name, a mapping or a `Compare`."""
    if value is None:
        return DEFAULT_COMPARE
    if isinstance(value, str):
        value = {"rule": value}
    given = as_mapping(value, Compare, "compare", 'a rule\'s name or an object such as {"rule": "lines"}')
    check_keys(given, Compare.__struct_fields__, "compare", {"mode": "rule", "epsilon": "tolerance"})
    rule, tolerance, ignore_case = given.get("rule"), given.get("tolerance"), given.get("ignore_case")
    if rule is None:
        rule = DEFAULT_COMPARE.rule
    if isinstance(rule, str) and rule.startswith("kattis "):
        rule = " ".join(rule.split())
        kattis_rule(rule)
    elif isinstance(rule, str) and rule in RULES:
        rule = RULES[RULES.index(rule)]
    else:
        raise InputError(f"compare: unknown rule {show(rule)}; {suggestion(rule, RULES)}")
    amount = None if tolerance is None else as_number(tolerance, {})
    if tolerance is not None and (amount is None or not 0 <= amount < 1):
        raise wrong("compare.tolerance", tolerance, "at least 0 and less than 1, such as 1e-6")
    return Compare(
        rule,
        amount,
        None if ignore_case is None else as_flag(ignore_case, "compare.ignore_case"),
    )
