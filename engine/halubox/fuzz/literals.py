"""Calls with any Python literals, for benchmarks whose assertions pass tuples, sets and the like."""

from msgspec import structs

from halubox.fuzz.harness import Harness, Input
from halubox.model.jobs import Job, Test

_ENTRY = "halubox_call"
# Values come out as JSON, alike wherever a benchmark's `==` would take them for equal. The solution
# may have rebound any built-in name.
_ADAPTER = """

def {entry}(text):
    import builtins as b

    def plain(value):
        if b.isinstance(value, b.bool):
            return b.int(value)
        if b.isinstance(value, (b.list, b.tuple, b.bytes, b.bytearray)):
            return [plain(item) for item in value]
        if b.isinstance(value, (b.set, b.frozenset)):
            return b.sorted(b.map(plain, value), key=key)
        if b.isinstance(value, b.dict):
            return {{key(plain(name)): plain(item) for name, item in value.items()}}
        if b.isinstance(value, b.complex):
            return [value.real, value.imag] if value.imag else value.real
        if b.type(value).__name__ in ("Decimal", "Fraction"):
            return b.float(value)
        return plain(value.tolist()) if b.type(value).__module__ == "numpy" else value

    def key(value):
        return b.repr(b.int(value) if b.isinstance(value, b.float) and value.is_integer() else value)

    value = {call}(*b.eval(text, {{"inf": b.float("inf"), "nan": b.float("nan")}}))
    return {result}
"""


class LiteralHarness(Harness, frozen=True):
    unordered: bool = False
    """The benchmark's own assertions ignore the order of the result."""

    def adapted(self, job: Job) -> Job:
        result = "b.sorted({key(plain(item)) for item in value})" if self.unordered else "plain(value)"
        adapter = _ADAPTER.format(entry=_ENTRY, call=self.call, result=result)
        return structs.replace(job, source=job.source + adapter)

    def test(self, given: Input) -> Test:
        return Test(call=_ENTRY, args=[repr(given)])

    def shown(self, test: Test) -> str:
        return f"{self.call}({(test.args or ['[]'])[0][1:-1]})"
