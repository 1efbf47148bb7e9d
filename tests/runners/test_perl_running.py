"""Programs run as under a plain `perl file.pl`, on the toolchain that the user chose."""

import os
import re
import shutil
import subprocess

import pytest

from halubox import Sandbox

INPUT = "3 1 2\nsecond line\n"
PROGRAMS = [
    "print scalar <STDIN>;",
    "print while <>; print $., eof STDIN, tell STDIN;",
    "seek STDIN, 6, 0; print <STDIN>;",
    "open my $in, '<', '/dev/stdin' or die; print <$in>;",
    "print defined(caller) ? 'called' : 'main', ${^GLOBAL_PHASE}, $^S, __PACKAGE__, __LINE__;",
    "print $0 eq __FILE__, -f $0, scalar @ARGV; open my $self, '<', $0 or die; print <$self>;",
    "use FindBin '$Script'; print $Script;",
    "print join ',', map { $_ // 'undef' } $_, $@, $., $?, $1, $&, $|, $^W, $,, $\\, $/, scalar @_;",
    "BEGIN { print $^H & ~0x100, scalar keys %^H, defined ${^WARNING_BITS} } $loose = 1; print $loose;",
    "print join ' ', sort keys %INC; print for @INC;",
    "use strict; use warnings; print join ' ', sort keys %INC; my $x; print $x + 1;",
    "print defined &Carp::croak, defined &strict::import, defined &List::Util::sum;",
    "print Scalar::Util::blessed $x;\nuse Data::Compare;",
    "my $at = tell DATA; print $at, <DATA>; seek DATA, 0, 0; print scalar <DATA>;\n__DATA__\none\ntwo\n",
    "print <DATA>;\n__END__\nafter\n",
    "#!/usr/bin/perl -w\nmy $x; print $x + 1, $^W;",
    "#!/usr/bin/env perl\nprint 1;",
    "#!/usr/bin/perl -lan\nprint $F[1]; END { print $. }",
    "#!perl -p\ns/\\d/x/g;",
    "#!/usr/bin/perl -0777 -n\nprint length;",
    "#!/usr/bin/perl -s\nprint 1;",
    "#!/bin/sh\necho from the shell\n",
    "END { print 'end', $? } INIT { print 'init' } CHECK { print 'check' } print 'run'; exit 3;",
    "sub DESTROY { print ${^GLOBAL_PHASE} } our $kept = bless {};",
    "my %h = map { $_ => 1 } 'a' .. 'z'; print keys %h;",
    "srand 7; print rand;",
    "print time - $^T < 3;",
    "use threads; print threads->create(sub { $_[0] * 2 }, 21)->join;",
    "$| = 1; if (fork) { wait; print $? >> 8 } else { print 'child'; exit 2 }",
    "print `echo shell`, `$^X -e 'print 5'`;",
    "$SIG{ALRM} = sub { print 'alarm' }; kill ALRM => $$; print grep { $_ eq 'IGNORE' } values %SIG;",
    "$SIG{__DIE__} = sub { print @_ }; $SIG{INT} = sub { print 'int' }; kill INT => $$; die 'x';",
    "sub note { print 1; die 'again' } { local $SIG{__DIE__} = 'note'; eval { die } } print $@; die;",
    "use utf8; binmode STDOUT, ':utf8'; print uc 'é', PerlIO::get_layers(STDIN);",
    "$! = 7; die 'with errno';",
    "<STDIN>; $! = 0; die 'after input';",
    "use Carp; sub f { confess 'trace' } $! = 0; f(1);",
    "print exit 4 + 1, 2;",
    "kill TERM => $$; sleep 5;",
    "format STDOUT =\n@<< @>>\n1, 2\n.\nwrite;",
    "",
]


def without_folders(text):
    return re.sub(r"\S*/main\.pl", "main.pl", text)


@pytest.mark.parametrize("source", PROGRAMS)
def test_a_warm_run_equals_a_plain_one(box, tmp_path, source):
    script, stdin = tmp_path / "main.pl", tmp_path / "input"
    script.write_text(source)
    stdin.write_text(INPUT)
    environment = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "PERL_HASH_SEED": "0"}
    with stdin.open() as handle:
        command = ["env", "--default-signal", "perl", script]  # nohup and `&` pass on ignored signals
        plain = subprocess.run(command, stdin=handle, env=environment, capture_output=True, text=True)
    for test in box.run(source, language="perl", tests=[{"input": INPUT}] * 2).tests[:2]:
        assert without_folders(test.stdout) == without_folders(plain.stdout)
        assert without_folders(test.stderr) == without_folders(plain.stderr)
        assert test.exit_code == (plain.returncode if plain.returncode >= 0 else None)


def test_rand_is_seeded_afresh(box):
    result = box.run("print rand;", language="perl", tests=[{"input": ""}] * 6)
    assert len({test.stdout for test in result.tests}) == 6


def test_nothing_reaches_the_next_test(box):
    source = """use strict; use warnings;
        print $warnings::left++ + 0, $ENV{LEFT}++ + 0, -e 'left' ? 1 : 0, $warnings::left;
        open my $file, '>', 'left' or die;"""
    assert box.run(source, language="perl", tests=[{"input": "", "output": "0001"}] * 6).verdict == "passed"


def test_the_program_holds_none_of_the_launchers_descriptors(box):
    source = "print grep { open my $copy, '<&', $_ and not -f $copy } 4 .. 40;"
    assert box.run(source, language="perl", tests=[{"input": "", "output": ""}]).verdict == "passed"


def test_a_warm_program_is_confined(box):
    source = "print mkdir('made') ? 'made' : 'refused';"
    test = {"input": "", "output": "made"}
    assert box.run(source, language="perl", tests=[test]).verdict == "passed"
    denied = box.run(source, language="perl", tests=[test], limits={"deny_syscalls": ["mkdir", "mkdirat"]})
    assert denied.verdict == "forbidden_syscall"


def test_a_preloaded_library_works(box):
    if subprocess.run(["perl", "-MData::Compare", "-e1"], capture_output=True).returncode:
        pytest.skip("needs libdata-compare-perl")
    tests = [{"code": f"use Data::Compare;\nCompare(pair(), [1, {n}]) or die;"} for n in (2, 3)]
    result = box.run("sub pair { [1, 2] }", language="perl", tests=tests)
    assert [test.verdict for test in result.tests] == ["passed", "wrong_answer"]


def run_with(toolchain, source):
    with Sandbox(workers=1, runners={"perl": toolchain}) as box:
        return box.run(source, language="perl", tests=[{"input": "", "output": "42"}])


def test_libraries(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "Answer.pm").write_text("package Answer; sub get { 42 } 1;")
    assert run_with({"libraries": [str(tmp_path)]}, "use Answer; print Answer::get();").verdict == "passed"


@pytest.mark.parametrize(
    ("flags", "source", "verdict"),
    [
        (["-Mstrict"], "$x = 42; print $x;", "compile_error"),
        (["-w", "-MList::Util=sum"], "print sum 41, $^W;", "passed"),
        (["-T"], "print 41 + ${^TAINT};", "passed"),
        (["-CS"], "print 42; exit 1 unless ${^UNICODE}", "passed"),
        (["-CS"], "exit 1 / $x", "runtime_error"),
        (["-Q"], "print 42;", "sandbox_error"),
        (["-MMissing::Module"], "print 42;", "sandbox_error"),
    ],
)
def test_flags(flags, source, verdict):
    assert run_with({"flags": flags}, source).verdict == verdict


@pytest.mark.parametrize(("name", "verdict"), [("perl", "passed"), ("false", "sandbox_error")])
def test_executable(name, verdict):
    assert run_with({"executable": shutil.which(name)}, "print 42;").verdict == verdict
