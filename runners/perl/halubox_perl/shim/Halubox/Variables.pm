# Package variables that a file reads, and that nothing sets: what `use strict` would have caught.
package Halubox::Variables;

use strict;

my %SIGILS   = (gvsv => '$', aelemfast => '@', rv2sv => '$', rv2av => '@', rv2hv => '%');
my $SPECIAL  = qr/\A(?:\$[ab]|.(?:ENV|ARGV\w*|INC|SIG|ISA|EXPORT\w*|AUTOLOAD|VERSION|REGERROR|REGMARK|opt_\w+))\z/;
my $PART_OF  = qr/\A(?:null|list|rv2[sah]v|[ah]elem|(?:kv)?[ah]slice|av2arylen)\z/;
my $BORROWS  = qr/\A(?:entersub|enteriter|grepstart|mapstart|sort|reverse|a?keys|a?values|a?each)\z/;
my $MAY_SET  = qr/\A(?:defined|dor|rv2gv|sselect|syscall|ioctl|fcntl|s?refgen)\z/;
my $IMPORTED = B::GVf_IMPORTED_SV() | B::GVf_IMPORTED_AV() | B::GVf_IMPORTED_HV();

my (%mentions, %whole_globs);

# Each finding is ['variable', line, name, package, candidates].
sub never_set {
    my ($roots, $pads) = @_;
    my $evaluated = '';
    for my $node (grep { !$_->{gone} } Halubox::Tree::descendants(@$roots)) {
        return if sets_by_name($node);
        $evaluated .= ' ' . $node->{kids}[0]{value} if $node->{name} eq 'entereval';
        visit($node);
    }
    my (@unset, @known);
    for my $all (map { $mentions{$_} } sort keys %mentions) {
        my ($first) = sort { $a->{line} <=> $b->{line} } @$all;
        my ($name, $glob) = @$first{qw(name glob)};
        my %uses = map { $_->{use} => 1 } @$all;

        # A sub may set its argument, but that would be pointless if nothing else used it.
        if ($uses{set} || $uses{lent} && @$all > 1) { push @known, $name; next }
        next if $name !~ /\A.[A-Za-z]\w*\z/ || $name =~ $SPECIAL || $pads->{our}{$name};
        next if $glob->{package} ne 'main' && $name =~ /\A.[A-Z_]{3,}\z/;    # a switch for a module's users
        next if $glob->{flags} & $IMPORTED || $whole_globs{ $glob->{name} } || $evaluated =~ /\b$glob->{name}\b/;
        push @unset, $first if !has_value($name, $glob) && !grep { $_->{package} ne $glob->{package} } @$all;
    }
    my $candidates = join ' ', @known, grep { !/\A&/ } keys %{ $pads->{all} };
    return map { [ 'variable', $_->{line}, $_->{name}, $_->{package}, $candidates ] } @unset;
}

# As in ${"total_$i"} = 0.
sub sets_by_name {
    my ($node) = @_;
    return if $node->{name} !~ /\Arv2[sah]v\z/ || !($node->{flags} & B::OPf_MOD());
    my $operand = $node->{kids}[0];
    $operand = $operand->{kids}[-1] while $operand && ($operand->{gone} || $operand->{name} =~ /\A(?:scope|leave)\z/);
    return $operand && $operand->{name} =~ /\A(?:const|(?:multi)?concat|stringify)\z/;
}

sub visit {
    my ($node) = @_;
    mention('@', $node->{fills}, $node, 'set') if $node->{fills};
    for my $element (@{ $node->{elements} // [] }) {
        my ($sigil, $glob, $is_index) = @$element;
        mention($sigil, $glob, $node, $is_index ? 'read' : use_of($node, 0));
    }
    my $glob   = $node->{glob} or return;
    my $holder = $node->{name} eq 'gv' ? $node->{parent} : $node;
    if (my $sigil = $SIGILS{ $holder->{name} }) {
        mention($sigil, $glob, $node, use_of($holder, $holder->{name} =~ /\Arv2[ah]v\z/ ? 1 : 0));
    }
    elsif ($holder->{name} ne 'rv2cv') {
        $whole_globs{ $glob->{name} } = 1;
    }
}

sub mention {
    my ($sigil, $glob, $node, $use) = @_;
    push @{ $mentions{"$sigil$glob->{package}::$glob->{name}"} },
        { name => "$sigil$glob->{name}", glob => $glob, use => $use, %$node{qw(line package)} };
}

# 'read', 'set', or 'lent' to code that could set it through an alias.
sub use_of {
    my ($node, $is_whole) = @_;
    my $modified = $node->{flags} & B::OPf_MOD();
    my $user     = $node->{parent};
    while ($user->{name} =~ $PART_OF && $user->{parent}) {
        return 'read' if $user->{name} =~ /\A[ah]elem\z/ && $node != $user->{kids}[0];
        $is_whole = 0 if $user->{name} =~ /elem|slice/;
        $modified ||= $user->{flags} & B::OPf_MOD() if $user->{name} !~ /\A(?:null|list)\z/;
        ($node, $user) = ($user, $user->{parent});
    }
    return 'set'  if $user->{name} =~ $MAY_SET;
    return 'read' if !$modified;
    return $user->{name} !~ $BORROWS ? 'set' : $is_whole ? 'read' : 'lent';
}

sub has_value {
    my ($name, $glob) = @_;
    no strict 'refs';
    my $full = "$glob->{package}::$glob->{name}";
    return $name =~ /\A\$/ ? defined $$full : $name =~ /\A@/ ? scalar @$full : scalar %$full;
}

1;
