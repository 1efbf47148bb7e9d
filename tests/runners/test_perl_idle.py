"""Test code that runs no check is refused, and no other is."""

import pytest

from halubox import InputError
from halubox_perl.idle import is_idle

CHECK = "sub check { die unless $_[0]->(1, 2) == 3 }\n"


@pytest.mark.parametrize(
    "code",
    [
        CHECK,
        "# check(\\&add);",
        f"use strict;\nuse Test::More;\nuse List::Util qw(sum);\nuse constant EPS => 1e-6;\n{CHECK}1;",
        f"my @cases = ([1, 2], {{ a => 'check()' }});\nour %seen = ();\nmy $f = \\&add;\n{CHECK}",
        "my $test = sub { die unless add(1, 2) == 3 };",
        "use v5.36;\npackage Tests;\nsub check($f) { die unless $f->(1, 2) == 3 }",
        'sub check($$) { die }\nprint "ready\\n";',
        f"{CHECK}sub cases {{ return [1, 2] }}\nmy $cases = cases();",
        f"{CHECK}sub main {{ check(\\&add) }}\n__END__\nmain();",
    ],
)
def test_code_that_runs_no_check_is_refused(code):
    assert is_idle(code)


@pytest.mark.parametrize(
    "ending",
    [
        "check(\\&add)",
        "check \\&add;",
        "&check(\\&add);",
        "my $done = main::check(\\&add);",
        "my $f = \\&check; $f->(\\&add);",
        "my $f = \\&check; &$f(\\&add);",
        "my %t = (a => \\&check); $t{a}(\\&add);",
        "sub { check(\\&add) }->();",
        "main(); sub main { check(\\&add) }",
        "sub main { check(\\&add) } print for map{main} 1;",
        "END { check(\\&add) }",
        "sub END { check(\\&add) }",
        "use constant DONE => check(\\&add);",
        'print "@{[ check(\\&add) ]}";',
        "s/^/check(\\&add)/e;",
        "$? = $total != 3;",
        "require './checks.pl';",
        "}",
    ],
)
def test_code_that_may_check_is_accepted(ending):
    assert not is_idle(CHECK + ending)


def test_the_refusal_depends_on_the_test_alone(box):
    with pytest.raises(InputError, match="runs no check"):
        box.run("sub add { 0 } check(\\&add);", language="perl", tests=[{"code": CHECK}])
    tests = [{"code": f"{CHECK}check(\\&add);"}]
    assert box.run("sub add { 3 }", language="perl", tests=tests).verdict == "passed"
    assert box.run("sub add { 3 }\n__END__", language="perl", tests=tests).verdict == "runtime_error"
