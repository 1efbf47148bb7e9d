# For the second run of a failed test: follows the test code's calls of the solution, and what their values
# are compared with. watch.py has perl send those calls through DB::sub, and operands to `left` and `right`.
package Halubox::Watch;

BEGIN { $^H |= 0x600 }    # `use strict qw(subs vars)`, without strict.pm: perl gives a sub by its name
use B ();

my ($MOST_CHARS, $MOST_WAITING, $DEEPEST) = (400, 64, 8);
my $COMPARES = qr/\A(?:is|is_deeply|cmp_ok|cmp_deeply|eq_(?:deeply|array|hash)|(?i:compare|same|(?!not)\w*equal\w*))\z/;
my $ASSERTS  = qr/\A(?:Test|Test::(?:More|Simple|Deep)|Test2::Tools::\w+)\z/;

my ($is_solution, $has_failed, @waiting, @lefts);
my $last = {};
our $busy;

# `$is_solution` takes a file and a line.
sub install { ($is_solution) = @_ }

sub show {
    my ($value, $depth) = (@_, 0);
    return 'undef' if !defined $value;
    return '...'   if $depth > $DEEPEST;
    if (!ref $value) {
        return $value if $value =~ /\A-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?\z/a;
        my %escapes = ("\n" => '\n', "\t" => '\t', '"' => '\"', '\\' => '\\\\');
        return '"' . (substr($value, 0, $MOST_CHARS) =~ s/([\n\t"\\])/$escapes{$1}/gr) . '"';
    }
    return '[' . joined(sub { show($_, $depth + 1) }, @$value) . ']' if ref $value eq 'ARRAY';
    return "$value" =~ s/\(0x[0-9a-f]+\)\z//r if ref $value ne 'HASH';
    return '{' . joined(sub { show($_) . ' => ' . show($value->{$_}, $depth + 1) }, sort keys %$value) . '}';
}

sub joined {
    my ($describe, $text) = (shift, '');
    for (@_) {
        return "$text, ..." if length $text > $MOST_CHARS;
        $text .= (length $text ? ', ' : '') . $describe->();
    }
    return $text;
}

sub show_all { return joined(sub { show($_) }, @_) }

sub returned {
    my ($call, @values) = @_;
    my $text = show_all(@values);
    # A list is compared item by item, or once it is put in an array.
    @$call{qw(actual count text)} = (@values == 1 ? $text : "($text)", scalar @values, $text);
    unshift @waiting, $call;
    splice @waiting, $MOST_WAITING if @waiting > $MOST_WAITING;
}

sub compared {
    my @values = @_;
    my @texts  = map { show($_) } @values[ 0, 1 ];
    for my $side (0, 1) {
        for my $call (@waiting) {
            my $count = $call->{count};
            if ($texts[$side] eq $call->{actual} || $texts[$side] eq "[$call->{text}]") {
                @$call{qw(actual expected)} = @texts[ $side, 1 - $side ];
            }
            elsif (!$side && @values == $count + 1 && show_all(@values[ 0 .. $count - 1 ]) eq $call->{text}) {
                $call->{expected} = show($values[-1]);
            }
            else { next }
            $last    = $call;
            @waiting = grep { $_ != $last } @waiting;
            return;
        }
    }
}

sub left { push @lefts, $_[0]; return $_[0] }

sub right {
    my $left = pop @lefts;
    local ($@, $!, $^W, $_);
    compared($left, $_[0]) if !$busy && !$has_failed;
    return $_[0];
}

sub difference {
    my %found = map { defined $last->{$_} ? ($_, $last->{$_}) : () } qw(call actual expected);
    # Then the test asked for something other than equality.
    delete $found{expected} if exists $found{expected} && $found{expected} eq $found{actual};
    return %found;
}

# Before a call. Returns what to do with its values, and whether it is the solution's.
sub entering {
    my ($code, @arguments) = @_;
    local ($@, $!, $^W, $busy) = ($@, $!, 0, 1);
    my $sub = B::svref_2object($code);
    return if !$sub->GV->isa('B::GV');
    my $name = $sub->GV->NAME;
    if ($sub->START->can('line') && $is_solution->($sub->START->file, $sub->START->line)) {
        my $call = $last = { call => "$name(" . show_all(@arguments) . ')' };
        return (sub { returned($call, @_) }, 1);
    }
    compared($name eq 'cmp_ok' ? @arguments[ 0, 2 ] : @arguments) if $name =~ $COMPARES;
    return if $sub->GV->STASH->NAME !~ $ASSERTS;
    return sub { $has_failed = Halubox::Shim::assertions_failed() };
}

# perl leaves this frame out of `caller`.
sub DB::sub {
    my $code = \&$DB::sub;
    my ($leaving, $is_solutions) = $busy || $has_failed ? () : entering($code, @_);
    return &$code if !$leaving;
    my @values = do {
        local $busy = $is_solutions;
        wantarray ? &$code : scalar &$code;
    };
    local ($@, $!, $^W, $busy) = ($@, $!, 0, 1);
    $leaving->(@values);
    return wantarray ? @values : $values[0];
}

1;
