# Which subs, methods and modules a file uses, and the ways in which it might define more as it runs.
package Halubox::Uses;

use strict;

*descendants = \&Halubox::Tree::descendants;
*arguments   = \&Halubox::Tree::arguments;

my $LOADS    = qr/\A(?:(?:auto)?load(?:_class|_module)?|bootstrap\w*|(?:use|require)_(?:module|ok)|struct)\z/;
my $CATCHES  = qr/\A(?:try|exception|dies|lives|(?:dies|throws)_ok)\z/;
my $PLATFORM = qr/\A\cO\z|\A\]\z|\A\cV\z|(?:\b|_|is)(?:(?:ms)?win(?:32|dows)?|vms|os2|mac(?:os)?|cygwin|dos)(?:\b|_)/i;

my %VISITORS = (
    rv2cv     => \&subroutine,
    entersub  => \&method,
    require   => \&requirement,
    dofile    => sub { $_[0]{open} = 1 },
    entereval => \&string_eval,
    gv        => \&symbol,
    rv2gv     => \&glob_assignment,
    const     => sub { $_[0]{strings}{ $_[1]{value} } = 1 if defined $_[1]{value} && !$_[1]{bare} },
);

# `open` says that anything might be defined in the file's own packages, and `excused` holds the
# names that the file itself defines or tests for.
sub collect {
    my ($roots, $open) = @_;
    my $uses = { open => !!$open, map { $_ => [] } qw(calls methods requires imports) };
    for my $node (descendants(@$roots)) {
        $uses->{own}{ $node->{package} } = 1 if $node->{name} eq 'nextstate';
        my $visitor = $VISITORS{ $node->{name} } or next;
        $visitor->($uses, $node) if !$node->{gone} || $node->{name} eq 'rv2cv';
    }
    return $uses;
}

sub called_glob {
    my $kid = $_[0]{kids}[0];
    $kid = $kid->{kids}[-1] while $kid && $kid->{gone};
    return $kid && $kid->{name} eq 'gv' ? $kid->{glob} : undef;
}

sub subroutine {
    my ($uses, $node) = @_;
    my $glob = called_glob($node) or return;
    my $user = $node->{parent};
    $user = $user->{parent} while $user->{gone} && $user->{name} !~ /\A(?:defined|exists)\z/ && $user->{parent};
    $uses->{open} = 1 if $glob->{name} =~ $LOADS && !$uses->{own}{ $glob->{package} } || is_imported_loader($glob);
    if ($user->{name} =~ /\A(?:defined|exists|undef)\z/) {
        $uses->{excused}{ $glob->{name} } = 1;
    }
    else {
        push @{ $uses->{calls} }, { %$glob, line => $node->{line}, guard => guard($node) };
    }
}

sub is_imported_loader {
    return $_[0]{name} =~ $LOADS && $_[0]{flags} & B::GVf_IMPORTED_CV();
}

sub method {
    my ($uses, $node) = @_;
    my ($invocant, @rest) = arguments($node);
    my $method = pop @rest;
    return if !$method || $method->{name} ne 'method_named';
    my ($name, $class) = ($method->{value}, $invocant->{value});
    my @words = map { $_->{value} } descendants(@rest);
    $uses->{excused}{$_} = 1 for $name eq 'can' ? grep { defined } @words : ();
    $uses->{open} = 1 if $name =~ /\Abootstrap/;
    if ($name eq 'import') {
        my $is_literal = defined $class && !grep { !defined $_->{value} } @rest;
        $is_literal ? push @{ $uses->{imports} }, [ $node->{package}, $class, @words ] : ($uses->{open} = 1);
    }
    return if !defined $class || $class !~ /\A\w+(?:::\w+)*\z/;
    $uses->{probed}{$class} = 1 if $name eq 'can';

    # As in `__PACKAGE__->mk_accessors(...)`.
    my $is_own = $class eq $node->{package} && $class ne 'main';
    $uses->{generates}{$class} = 1 if $is_own && $class->can($name) && in_main($node);
    push @{ $uses->{methods} }, { package => $class, name => $name, line => $node->{line}, guard => guard($node) };
}

sub in_main {
    my ($node) = @_;
    $node = $node->{parent} while $node->{parent};
    return $node->{is_main};
}

sub requirement {
    my ($uses, $node) = @_;
    my $operand = $node->{kids}[0];
    return $uses->{open} = 1 if !$operand || $operand->{name} ne 'const';
    return if ($operand->{value} // '') !~ /\A[\w.\/]/;    # a version
    push @{ $uses->{requires} }, { file => $operand->{value}, line => $node->{line}, guard => guard($node) };
}

sub string_eval {
    my ($uses, $node) = @_;
    my $code = $node->{kids}[0] && $node->{kids}[0]{value};
    return $uses->{open} = 1 if !defined $code || $code =~ /\b(?:use|require|do|eval|import)\b|\*\s*[{\$]/;
    $uses->{excused}{$_} = 1 for $code =~ /\w+/g;
}

sub symbol {
    my ($uses, $node) = @_;
    my ($glob, $parent) = ($node->{glob} // return, $node->{parent});
    if    ($parent->{name} eq 'rv2av' && $glob->{name} eq 'ISA') { inheritance($uses, $glob->{package}, $parent) }
    elsif ($parent->{name} eq 'rv2av' && $glob->{name} eq 'INC') { $uses->{searches} = 1 }
    elsif ($glob->{name} =~ /::\z/)                              { $uses->{open}     = 1 }
    elsif ($parent->{name} !~ /\A(?:rv2[sahc]v|null)\z/)         { $uses->{excused}{ $glob->{name} } = 1 }
}

# The main program has not run, so `@ISA = ...` has not happened yet.
sub inheritance {
    my ($uses, $class, $array) = @_;
    my $change = $array->{parent};
    $change = $change->{parent} while $change->{gone} && $change->{parent};
    return if $change->{name} !~ /\A(?:aassign|push|unshift|splice)\z/;
    for my $parent (grep { $_ != $array } arguments($change)) {
        defined $parent->{value} ? push @{ $uses->{parents}{$class} }, $parent->{value} : ($uses->{open} = 1);
    }
}

sub glob_assignment {
    my ($uses, $node) = @_;
    my $parent = $node->{parent};
    return if $parent->{name} ne 'sassign' || $parent->{kids}[-1] != $node;
    my $glob = called_glob($node);
    $uses->{open} = 1 if !$glob || $glob->{name} eq 'AUTOLOAD';
}

# 'probe' if the code expects that this may be absent, 'eval' if it merely catches errors, or ''.
sub guard {
    my ($node) = @_;
    my $guard = '';
    for (my $child = $node; my $parent = $child->{parent}; $child = $child->{parent}) {
        if ($parent->{name} =~ /\A(?:and|or|cond_expr)\z/ && $child != $parent->{kids}[0]) {
            return 'probe' if $parent->{tests_platform} //= tests_platform($parent->{kids}[0]);
        }
        my $body = caught_body($parent) or next;
        return 'probe' if 2 > grep { $_->{name} eq 'nextstate' } descendants($body);
        $guard = 'eval';
    }
    return $guard;
}

sub caught_body {
    my ($node) = @_;
    return $node if $node->{name} =~ /\A(?:leavetry|poptry)\z/;
    return if $node->{name} ne 'entersub';
    my $glob = called_glob((arguments($node))[-1]);
    return $glob && $glob->{name} =~ $CATCHES ? $node : undef;
}

sub tests_platform {
    return 0 + grep { $_->{glob} && $_->{glob}{name} =~ $PLATFORM } descendants($_[0]);
}

1;
