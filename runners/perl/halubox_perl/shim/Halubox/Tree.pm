# The op trees of one file, as plain hashes.
#
# A node has the op's `name`, `flags`, `kids` and `parent`, and its statement's `line` and `package`.
# An op that was optimised away keeps its old name, and is `gone`. Operands are `glob` and `value`.
package Halubox::Tree;

use strict;

our ($line, $package, $cv, $pad);
my ($script, %seen, %pads, @later);

sub of_file {
    ($script) = @_;
    my @roots = body(B::main_cv(), B::main_root());
    $roots[0]{is_main} = 1 if @roots;
    push @later, named_subs('main::', {});
    push @later, map { $_->isa('B::AV') ? $_->ARRAY : () } B::init_av(), B::end_av();
    push @roots, subroutine(shift @later) while @later;
    return \@roots, \%pads;
}

sub named_subs {
    my ($stash, $visited) = @_;
    no strict 'refs';
    return if $visited->{ \%$stash }++;
    my @subs;
    for my $key (keys %$stash) {
        my $entry = \$stash->{$key};
        if ($key =~ /::\z/) { push @subs, named_subs("$stash$key", $visited); next }
        my $code = ref $entry eq 'GLOB' ? *$entry{CODE} : $$entry;
        push @subs, B::svref_2object($code) if ref $code eq 'CODE';
    }
    return @subs;
}

sub subroutine {
    my ($sub) = @_;
    return if !$sub->isa('B::CV') || ($sub->FILE // '') ne $script || $sub->XSUB;
    return body($sub, $sub->ROOT);
}

sub body {
    my ($sub, $root) = @_;
    return if !$$root || $seen{$$root}++;
    my ($names, $values) = $sub->PADLIST->ARRAY;
    local ($cv, $pad, $line, $package) = ($sub, [ $values->ARRAY ], $line // 1, $package // 'main');
    for my $name (grep { $_->can('PV') && length($_->PV // '') > 1 } $names->ARRAY) {
        $pads{all}{ $name->PV } = 1;
        $pads{our}{ $name->PV } = 1 if $name->FLAGS & B::SVpad_OUR();
        push @later, $name->PROTOCV if $name->PV =~ /\A&/ && $name->can('PROTOCV');
    }
    push @later, grep { $_->isa('B::CV') } @$pad;
    return node($root);
}

sub node {
    my ($op, $parent) = @_;
    my ($name, $gone) = $op->name eq 'null' ? (substr(B::ppname($op->targ), 3), 1) : ($op->name, 0);
    ($line, $package) = ($op->line, $op->stashpv // $package) if $op->isa('B::COP');
    my $node = { name => $name, gone => $gone, flags => $op->flags, parent => $parent, kids => [] };
    @$node{qw(line package)} = ($line, $package);
    operands($node, $op) if !$gone;

    local ($line, $package) = ($line, $package);
    if ($op->flags & B::OPf_KIDS()) {
        for (my $kid = $op->first; $$kid; $kid = $kid->sibling) {
            push @{ $node->{kids} }, node($kid, $node);
        }
    }
    if ($name eq 'subst' && !$gone && ${ $op->pmreplroot }) {
        push @{ $node->{kids} }, node($op->pmreplroot, $node);
    }
    if ($name eq 'anoncode' && !$gone) {
        $_->{parent} = $node, push @{ $node->{kids} }, $_ for subroutine($pad->[ $op->targ ]);
    }
    return $node;
}

sub operands {
    my ($node, $op) = @_;
    my $name = $node->{name};
    if ($name =~ /\A(?:gv|gvsv|aelemfast)\z/) {
        $node->{glob} = glob_of($op->isa('B::PADOP') ? $pad->[ $op->padix ] : $op->sv);
    }
    elsif ($name eq 'const' || $name eq 'method_named') {
        my $sv = $op->can('meth_sv') ? $op->meth_sv : $op->sv;
        $sv = $pad->[ $op->targ ] if !$$sv;
        $node->{value} = $sv->PV if $sv->isa('B::PV') && $sv->FLAGS & B::SVf_POK();
        $node->{bare}  = $name eq 'const' && $op->private & B::OPpCONST_BARE();
    }
    elsif ($name eq 'multideref') {
        $node->{elements} = [ globs_in_chain($op->aux_list($cv)) ];
    }
    elsif ($name =~ /\A(?:split|pushre)\z/ && $op->isa('B::PMOP')) {    # @array = split ...
        my $target = $op->pmreplroot;
        $node->{fills} = glob_of(ref $target ? $target : $pad->[$target]) if $target;
    }
}

# A call of a sub that is already defined may hold the sub itself, in place of a glob.
sub glob_of {
    my ($gv) = @_;
    return $gv && $gv->isa('B::GV') && $gv->STASH->can('NAME')
        ? { package => $gv->STASH->NAME, name => $gv->NAME, flags => $gv->GvFLAGS }
        : undef;
}

# The package variables in `$x[$i]{key}`, each as [sigil, glob, whether it is only an index].
sub globs_in_chain {
    my ($actions, @items) = @_;
    my %sigil = (
        B::MDEREF_AV_gvav_aelem()              => '@',
        B::MDEREF_HV_gvhv_helem()              => '%',
        B::MDEREF_AV_gvsv_vivify_rv2av_aelem() => '$',
        B::MDEREF_HV_gvsv_vivify_rv2hv_helem() => '$',
    );
    my %lexical = map { $_ => 1 } B::MDEREF_AV_padav_aelem(), B::MDEREF_HV_padhv_helem(),
        B::MDEREF_AV_padsv_vivify_rv2av_aelem(), B::MDEREF_HV_padsv_vivify_rv2hv_helem();
    my @globs;
    while (defined $actions) {
        my ($action, $index) = ($actions & B::MDEREF_ACTION_MASK(), $actions & B::MDEREF_INDEX_MASK());
        if ($action == B::MDEREF_reload()) { $actions = shift @items; next }
        my $base = $sigil{$action} || $lexical{$action} ? shift @items : undef;
        push @globs, [ $sigil{$action}, glob_of($base), 0 ] if $sigil{$action};
        my $key = $index == B::MDEREF_INDEX_none() ? undef : shift @items;
        push @globs, [ '$', glob_of($key), 1 ] if $index == B::MDEREF_INDEX_gvsv();
        last if $actions & B::MDEREF_FLAG_last();
        $actions >>= B::MDEREF_SHIFT();
    }
    return grep { $_->[1] } @globs;
}

# The nodes and all beneath them, in the order of the source.
sub descendants {
    my @stack = reverse @_;
    my @nodes;
    while (my $node = pop @stack) {
        push @nodes, $node;
        push @stack, reverse @{ $node->{kids} };
    }
    return @nodes;
}

# Without the marks and list wrappers around them.
sub arguments {
    return map { $_->{name} eq 'list' ? arguments($_) : $_->{name} eq 'pushmark' ? () : $_ } @{ $_[0]{kids} };
}

1;
