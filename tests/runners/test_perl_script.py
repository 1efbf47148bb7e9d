"""What the runner makes of a program's text."""

import random

import pytest

from halubox.runner import Program
from halubox_perl.build import preloads, prepare

PIECES = ["print 1;", "\n", "\n=pod\n", "\n=cut\n", "\n__END__\n", "<<A;\n", "\nA\n", "\n# line 9\n", "exit"]


@pytest.mark.parametrize(
    ("script", "modules"),
    [
        ("use strict; use warnings;", ("strict", "warnings")),
        ("#!/usr/bin/perl\nuse warnings;\nuse List::Util 'sum';\nuse strict;", ("strict", "warnings")),
        ("use strict;", ()),
        ("# once; use strict; use warnings;", ()),
        ("sub f { 1 }\nuse Data::Compare;", ("Data::Compare",)),
        ("sub f { Carp::croak 'no' }\nuse Data::Compare;", ()),
        ("use lib 'mine';\nuse Data::Compare;", ()),
        ("print 1;\n__END__\nuse Data::Compare;", ()),
    ],
)
def test_only_what_is_sure_to_be_loaded_is_preloaded(script, modules):
    assert preloads(script) == modules


def test_the_solution_keeps_its_lines_and_the_end_mark_follows_them():
    chance = random.Random(0)
    for _ in range(500):
        program = Program(*("".join(chance.choices(PIECES, k=6)) for _ in range(2)))
        script, options = prepare(program)
        lines = script.split("\n")
        assert "\n".join(lines[: program.source_lines]).replace("##", "#") == program.source
        end = int(options[options.index("end") + 1])
        marks = [number for number, line in enumerate(lines, 1) if "reached_end" in line]
        assert marks == ([end] if end else [])
        assert end == 0 or program.in_test(end)
