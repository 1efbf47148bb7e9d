# A call's arguments and value as JSON. JSON::PP is slow to load, and would hide a missing `use`.
package Halubox::Values;

BEGIN { $^H |= 0x602 }    # `use strict`, without strict.pm
BEGIN { ${^WARNING_BITS} = "\0" x 32 }    # `no warnings`: builtin::is_bool is experimental in 5.36

my $DEEPEST  = 900;
my $INFINITY = 9**9**9;
my %WORD     = (true => 1, false => 0, null => undef, Infinity => $INFINITY, '-Infinity' => -$INFINITY);
$WORD{NaN} = $INFINITY - $INFINITY;
my %UNESCAPED = (b => "\b", f => "\f", n => "\n", r => "\r", t => "\t");
my %ESCAPED   = ('"' => '\"', '\\' => '\\\\', "\n" => '\n');
my $is_bool   = builtin->can('is_bool') || sub { $_[0] eq '' };

my ($out, $obstacle, %open);

# The text is the engine's own, so it is known to be well formed.
sub decode {
    local $_ = $_[0];
    return read_value();
}

sub read_value {
    /\G[\s,:]+/gc;
    return integer("$1") if /\G(-?\d++)(?![.eE])/gc;
    return unpack 'd', pack 'd', $1 if /\G(-?\d[\d.eE+-]*)/gc;
    return read_string() if /\G"/gc;
    if (/\G\[/gc) {
        my @items;
        push @items, read_value() until /\G\]/gc;
        return \@items;
    }
    if (/\G\{/gc) {
        my %members;
        until (/\G\}/gc) {
            my $key = read_value();
            $members{$key} = read_value();
        }
        return \%members;
    }
    /\G(-?\w+)/gc or die "unreadable arguments\n";
    return $WORD{$1};
}

sub integer {
    my ($digits) = @_;
    my $number = 0 + $_[0];
    return 0 + $digits if length($digits) < 19 || "$number" eq $digits;
    return $INC{'Math/BigInt.pm'} ? Math::BigInt->new($digits) : $digits;
}

sub read_string {
    my $text = '';
    while (1) {
        $text .= $1 if /\G([^"\\]+)/gc;
        if    (/\G\\u(d[89ab]..)\\u(d[c-f]..)/gc) { $text .= chr 0x10000 + (hex($1) - 0xD800) * 0x400 + hex($2) - 0xDC00 }
        elsif (/\G\\u(....)/gc)                   { $text .= pack 'U', hex $1 }
        elsif (/\G\\(.)/gc)                       { $text .= $UNESCAPED{$1} // $1 }
        else                                      { last }
    }
    /\G"/gc;
    return $text;
}

# ASCII JSON, or `!` and a description.
sub encode {
    ($out, $obstacle, %open) = ('');
    write_value($_[0]);
    return defined $obstacle ? "!$obstacle" : $out;
}

sub write_value {
    my ($value) = @_;
    my $kind = ref $value;
    if (!$kind) {
        $out .= plain($value);
        return;
    }
    return write_object($value, $kind) if $kind ne 'ARRAY' && $kind ne 'HASH';
    return $obstacle = 'data that contains itself'           if $open{ 0 + $value };
    return $obstacle = "data nested more than $DEEPEST deep" if keys %open > $DEEPEST;
    $open{ 0 + $value } = 1;
    my $separator = '';
    $out .= $kind eq 'HASH' ? '{' : '[';
    for my $item ($kind eq 'HASH' ? sort keys %$value : @$value) {
        $out .= $kind eq 'HASH' ? $separator . quote($item) . ': ' : $separator;
        write_value($kind eq 'HASH' ? $value->{$item} : $item);
        return if defined $obstacle;
        $separator = ', ';
    }
    $out .= $kind eq 'HASH' ? '}' : ']';
    delete $open{ 0 + $value };
    return;
}

sub write_object {
    my ($value, $kind) = @_;
    return $out .= $$value ? 'true' : 'false' if $kind eq 'JSON::PP::Boolean';
    if ($kind eq 'Math::BigInt' || $kind eq 'Math::BigFloat') {
        my $text = $value->bstr =~ s/inf/Infinity/r;
        return $out .= $text if $text =~ /\A(?:-?[0-9]+(?:\.[0-9]+)?|-?Infinity|NaN)\z/;
    }
    return $obstacle = 'a reference of type ' . substr $kind =~ s/[^ -~]/?/gr, 0, 100;
}

sub plain {
    my ($value) = @_;
    return 'null' if !defined $value;

    # `&` gives "0" for a number and "" for a string, and refuses wide characters.
    return quote($value) if utf8::is_utf8($value) || !length((my $empty = '') & $value);
    return $value ? 'true' : 'false' if $is_bool->($value);
    return quote($value) if 0 + $value ne $value;    # a string that was once used as a number
    return 'NaN' if $value != $value;
    return $value < 0 ? '-Infinity' : 'Infinity' if abs($value) == $INFINITY;
    for my $text ("$value", sprintf '%.16g', $value) {
        return "$text" if $text == $value;
    }
    return sprintf '%.17g', $value;
}

sub quote {
    my ($text) = @_;
    utf8::decode($text) if !utf8::is_utf8($text);    # a literal of a source without `use utf8`
    $text =~ s/([^ !#-\[\]-~])/$ESCAPED{$1} || escape(ord $1)/ge;
    return qq{"$text"};
}

sub escape {
    my ($code) = @_;
    return sprintf '\u%04x', $code if $code < 0x10000;
    return '\ufffd' if $code > 0x10FFFF;
    return sprintf '\u%04x\u%04x', 0xD7C0 + ($code >> 10), 0xDC00 + ($code & 0x3FF);
}

1;
