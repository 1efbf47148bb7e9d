"""Perl's errors get their verdict, label and line."""

import pytest

AT_RUN_TIME = {
    "data_compliance": [
        "my $z = 0; print 1 / $z;",
        "my $z = 0; print 1 % $z;",
        "my $r = {}; print $r->[0];",
        "my $r = []; print $r->{a};",
        "my $r = []; $r->();",
        "use strict; my $n = 3; print @$n;",
        "use strict; my $n = 'x' x 100; print %$n;",
        "use strict; my $r; my @a = @$r;",
        "my $object; $object->size;",
        "my $object = []; $object->size;",
        "my $x = -1; print sqrt $x;",
        "my $x = 0; print log $x;",
        "$_++ for 1, 2;",
        "use v5.36; sub f($x) { $x } f(1, 2);",
        "use v5.36; sub f($x) { $x } f();",
        "use warnings FATAL => 'all'; my $x = 'a'; print $x + 1;",
        "use warnings FATAL => 'all'; my $x; print $x + 1;",
        "use List::Util 'first'; &first([], 2);",
        "use POSIX; POSIX::floor(1, 2);",
        "use JSON::PP; decode_json('{');",
        "use Time::Local; timegm(0, 0, 0, 1, 12, 2000);",
        "my $x = 9**9**9; print chr $x;",
        "my $z = 0; eval { 1 / $z }; die $@;",
        "$SIG{__DIE__} = sub { die qq{fatal: @_} }; my $z = 0; print 1 / $z;",
        "local $SIG{__DIE__} = sub { exit 3 }; my $z = 0; print 1 / $z;",
        "{ local $SIG{__DIE__}; eval { die } } my $z = 0; print 1 / $z;",
        "use diagnostics; my $z = 0; print 1 / $z;",
        "my $z = 0; my @a = sort { $a / $z } 1, 2;",
    ],
    "structure_access": [
        "my @a; $a[-1] = 1;",
        "my @a = (1); splice @a, -5, 1;",
        "use Hash::Util 'lock_keys'; my %h; lock_keys %h; $h{a} = 1;",
        "my $s = 'a'; substr($s, 5, 1) = 'b';",
        "my @a = unpack 'x5 a', 'a';",
    ],
    "identity": [
        "print total(1);",
        "print List::Util::sum(1);",
        "Carp::croak('no');",
        "warnings::enabled('void');",
        "my $object = bless {}; $object->size;",
        "Math::BigInt->new(1);",
        "my @a = sort by_size 1, 2;",
        "next OUTER for 1;",
    ],
    "external_source": [
        "require Missing::Module;",
        "open my $f, '<', 'input.txt' or die qq{cannot open: $!};",
        "open(my $f, '<', 'input.txt') || die qq{no input\\n};",
        "use autodie; open my $f, '<', 'input.txt';",
    ],
    "computational_boundary": [
        "my $n = 1e20; for (1 .. $n) { }",
        "use warnings FATAL => 'all'; my $s = 'f' x 20; print hex $s;",
    ],
    None: [
        "die 'no';",
        "die { code => 3 };",
        "die 'Illegal division by zero';",
        "use Carp; croak 'Not an ARRAY reference';",
        "my $z = 0; eval { 1 / $z }; exit 3;",
        "print STDERR qq{Out of memory!\\n}; exit 1;",
        "-e 'absent'; die 'no';",
        "my $p = '('; 'a' =~ $p;",
    ],
}
AT_COMPILE_TIME = {
    "identity": ["use strict; print $x;", "use strict; my $x = true;", "use strict; $x = 1; print(;"],
    "external_source": [
        "use Missing::Module;",
        "use List::Util 'gcd';",
        "use POSIX 'gcd';",
        "use parent 'Missing';",
        "use base 'Missing';",
        "use feature 'teleport';",
        "use v7;",
        "use List::Util 99;",
    ],
    "data_compliance": ["my $r = []; push $r, 1;", "print substr('a');", "sub f($) { 1 } f(1, 2);"],
    None: ["print(;", "if (1) print 1;", "my $s = 'open;", "BEGIN { die 'no' }", "1 = 2;", "my use strict;"],
}


def rows(table):
    return [(source, label) for label, sources in table.items() for source in sources]


def run(box, source, output="right\n"):
    return box.run(source, language="perl", tests=[{"input": "", "output": output}])


def label_of(result):
    return result.hallucination and result.hallucination.subcategory


@pytest.mark.parametrize(("source", "label"), rows(AT_RUN_TIME))
def test_error_at_run_time(box, source, label):
    result = run(box, f"\n\n{source}\n")
    assert (result.verdict, label_of(result), result.error.line) == ("runtime_error", label, 3)


@pytest.mark.parametrize(("source", "label"), rows(AT_COMPILE_TIME))
def test_error_at_compile_time(box, source, label):
    result = run(box, f"\n\n{source}\n")
    assert (result.verdict, label_of(result), result.error.line) == ("compile_error", label, 3)


@pytest.mark.parametrize(
    "source", ["my @a; $a[1e12] = 1;", "my $n = 1e13; my $s = 'x' x $n;", "$#a = 2**62;"]
)
def test_out_of_memory(box, source):
    result = run(box, source)
    assert (result.verdict, label_of(result)) == ("memory_limit", "physical_constraint")


def test_the_error_names_the_innermost_line_and_no_path(box):
    result = run(box, "sub ratio {\n    return $_[0] / $_[1];\n}\nratio(1, 0);\n")
    assert (result.error.message, result.error.line) == ("Illegal division by zero", 2)
    assert result.tests[0].stderr.endswith("main.pl line 2.\n")


def test_a_missing_export_is_named(box):
    assert '"gcd" is not exported' in run(box, "use List::Util 'gcd';").error.message


@pytest.mark.parametrize(
    "source",
    [
        "my $z = 0; eval { 1 / $z };",
        "eval 'use Missing::Module';",
        "eval 'print(;';",
        "BEGIN { eval { require Missing::Module } }",
        "use feature 'try'; no warnings; try { missing() } catch ($e) { }",
        "warn 'Illegal division by zero';",
        "use threads; threads->create(sub { eval { missing() } })->join;",
    ],
)
def test_a_caught_error_is_no_evidence(box, source):
    result = run(box, f"{source} print 'wrong';")
    assert (result.verdict, label_of(result)) == ("wrong_answer", "logic_deviation")


def test_the_death_of_a_thread_labels_a_wrong_answer(box):
    result = run(box, "use threads; print threads->create(sub { 1 / $_[0] }, 0)->join;")
    assert (result.verdict, label_of(result)) == ("wrong_answer", "data_compliance")


@pytest.mark.parametrize(
    "junk", ['{"kind":1}', '{"kind":"die","line":"x"}', '{"kind":"die","line":-7,"script":"("}', "{"]
)
def test_junk_on_the_report_pipe_is_harmless(box, junk):
    result = run(box, f"open my $r, '>&', 3; syswrite $r, q~{junk}~ . chr 10; CORE::exit 2;")
    assert (result.verdict, label_of(result)) == ("runtime_error", None)
