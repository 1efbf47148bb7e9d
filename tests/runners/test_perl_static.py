"""What the static check finds in Perl, and what it must leave alone."""

import pytest

from static_checks import static_findings

IDENTITY, EXTERNAL = "identity", "external_source"


def found(box, text, **where):
    return [
        (f.line, f.rule, f.subcategory, f.suggestion) for f in static_findings(box, "perl", text, **where)
    ]


def test_names_on_unreached_branches_are_found(box):
    text = """use List::Util qw(sum);
use POSIX ();
use File::Spec;
sub total { return sum(@_) }
sub unreached {
    my ($n, $items) = @_;
    totl(1);
    List::Util::summ(1);
    POSIX::flor(1.5) + POSIX::floor(1.5);
    File::Spec->catfiles('a');
    require Absent::Module;
    my $later = sub {
        return 1 +
            nowhere();
    };
    while ($n) { break; }
    Absent::Module->new;
    Math::BigInt->new(1);
    return $N + $items[$n];
}
die "the main program must not run";
"""
    assert found(box, text) == [
        (7, "undefined-name", IDENTITY, "total"),
        (8, "missing-member", IDENTITY, "sum"),
        (9, "missing-member", IDENTITY, "floor"),
        (10, "missing-member", IDENTITY, "catfile"),
        (11, "missing-module", EXTERNAL, None),
        (14, "undefined-name", IDENTITY, None),
        (16, "undefined-name", IDENTITY, None),
        (18, "undefined-name", IDENTITY, None),
        (19, "undefined-name", IDENTITY, "$n"),
        (19, "undefined-name", IDENTITY, "$items"),
    ]


def test_it_goes_on_past_what_stops_the_compiler(box):
    text = """use strict;
use List::Utils qw(first);
use Scalar::Util qw(blessed looks_like_numbr);
my $count = first { $_ } looks_like_numbr(1);
print $cuont;
print @missing, $cuont;
my $truth = True;
nowhere();
"""
    assert found(box, text) == [
        (2, "missing-module", EXTERNAL, "List::Util"),
        (3, "missing-member", EXTERNAL, "looks_like_number"),
        (5, "undefined-name", IDENTITY, "$count"),
        (6, "undefined-name", IDENTITY, None),
        (7, "undefined-name", IDENTITY, None),
        (8, "undefined-name", IDENTITY, None),
    ]


def test_a_syntax_error_is_reported_once(box):
    assert found(box, "use strict;\nmy $x = (1 + ;\nprint $x;\n}}\n") == [(2, "syntax", None, None)]


@pytest.mark.parametrize(
    "text",
    [
        "later(); sub later { 1 } use feature 'state'; my sub own { 1 } own();",
        "sub AUTOLOAD { 1 } anything(); main->other;",
        "*made = sub { 1 }; made();",
        'for my $name (qw(red)) { *{"main::$name"} = sub { 1 } } red();',
        "eval 'sub made { 1 } $set = 1'; made($set); print $set;",
        "maybe() if defined &maybe; main->perhaps if main->can('perhaps'); eval { probe() };",
        "require List::Util; List::Util::sum(1); List::Util->import('max'); max(1);",
        "if (eval { require Absent::Module; 1 }) { Absent::Module->new; Absent::Module::f() }",
        "BEGIN { $have = eval { require Absent::Module } } if ($have) { Absent::Module->new }",
        "BEGIN { if ($^O eq 'VMS') { require VMS::Filespec; VMS::Filespec->import } } unixify(1);",
        "use Class::Struct; struct(Point => {x => '$'}); Point->new; IO::File->new;",
        "package Tool; sub f { warn 1 if $DEBUG or $Tool::level }",
        "require Absent::Module if $^O eq 'plan9'; require 5.006; require v5.10;",
        "package Base; sub new { 1 } package Kid; our @ISA = ('Base'); package main; Kid->new;",
        "STDOUT->autoflush(1); open LOG, '<', 'x'; LOG->binmode; print <LOG>; open $f, 'x'; print <$f>;",
        "our $mine; use vars '$old'; use English; print $mine, $old, $PID, %ENV, sort { $a <=> $b } @ARGV;",
        "@w = split; $h{a}{b}++; push @$r, 1; for $i (1) { $c[$i] = 1 } print @w, %h, $r, $i, $c[0];",
        "($p, @q) = @_; read STDIN, $buf, 1; $s .= 1; fill($out); sub fill { } print $p, @q, $buf, $s, $out;",
        "#!/usr/bin/perl -wT\nuse POSIX; print floor(1), POSIX::DBL_MAX, POSIX::EINTR(), utf8::is_utf8('');",
    ],
)
def test_sound_code_raises_no_alarm(box, text):
    assert found(box, text) == []


def test_the_projects_modules_resolve_and_keep_their_own_errors(box, tmp_path):
    files = {
        "lib/Geo/Area.pm": "package Geo::Area;\nuse Geo::Unit;\nsub square { nope() }\n1;\n",
        "lib/Geo/Unit.pm": "package Geo::Unit;\n1;\n",
        "bin/Broken.pm": "package Broken;" + "\n" * 20 + "my $x = (;\n1;\n",
        "bin/common.pl": "sub shared { $level = 1 }\n1;\n",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    text = (
        "use Geo::Area;\nrequire './common.pl';\nGeo::Area::square(shared(), $level);\nGeo::Area::sqare();\n"
    )
    assert found(box, text, root=tmp_path, path="bin/app.pl") == [(4, "missing-member", IDENTITY, "square")]
    (finding,) = static_findings(box, "perl", "\nuse Broken;\n", tmp_path, "bin/app.pl")
    assert finding.line == 2 and "bin/Broken.pm line 21" in finding.message


def test_a_setting_that_is_named_with_its_package_may_be_set_elsewhere(box):
    assert static_findings(box, "perl", "package A;\nsub f { my $joint = $A::joint; $joint }\n1;") == []
