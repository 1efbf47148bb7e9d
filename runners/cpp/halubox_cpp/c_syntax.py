"""C as text, read with the grammar of C++."""

from halubox_cpp.syntax import CppSyntax


class CSyntax(CppSyntax):
    fence_tags = ("c89", "c99", "c11", "c17")  # type: ignore[assignment]
    # An untagged reply that could be either is taken for C++.
    signs = ()  # type: ignore[assignment]

    def with_prelude(self, source: str) -> str:
        return source
