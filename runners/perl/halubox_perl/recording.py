"""Perl's part in fuzzing: it records the calls that tests make."""

from halubox.syntax import CALL_MARK
from halubox_common.recording import TreeRewriter

_RECORDER = """
;sub halubox_recorded {
    require JSON::PP;
    my $text = eval { JSON::PP->new->ascii->canonical->encode([@_]) } // "";
    my @values = wantarray ? &%(name)s(@_) : scalar &%(name)s(@_);
    syswrite STDOUT, "\\n%(mark)s$text\\n";
    return wantarray ? @values : $values[0];
}
"""
_ARGUMENT = "BEGIN { open my $seed, '<', '/dev/stdin'; @ARGV = split ' ', scalar <$seed> } "


class PerlRewriter(TreeRewriter):
    def recording(self, source: str, tests: str, name: str) -> tuple[str, str]:
        recorder = _RECORDER % {"name": name, "mark": CALL_MARK}
        return source, self.renamed(tests, name, "halubox_recorded") + recorder

    def with_argument(self, source: str) -> str:
        start = source.find("\n") + 1 if source.startswith("#!") else 0
        return source[:start] + _ARGUMENT + source[start:]
