# Perl has one __DIE__ hook. For a program that sets its own, %SIG becomes a thin front for the
# real one, which calls the shim's handler and then the program's.
package Halubox::Signals;

BEGIN { $^H |= 0x600 }    # `use strict qw(subs vars)`, without strict.pm: a handler may be a name

sub keep {
    my ($observer) = @_;
    tie my %front, __PACKAGE__, { real => \%SIG, observer => $observer };
    *SIG = \%front;
}

sub TIEHASH { return bless $_[1], $_[0] }

sub FETCH {
    my ($self, $name) = @_;
    return $name eq '__DIE__' ? $self->{handler} : $self->{real}{$name};
}

sub STORE {
    my ($self, $name, $handler) = @_;
    return $self->{real}{$name} = $handler if $name ne '__DIE__';
    $self->{handler} = $handler;
    my $target = $handler // '';
    $target = "main::$target" if !ref $target && $target !~ /::|'/;
    $self->{real}{__DIE__} = sub {
        $self->{observer}->(@_);

        # Not `goto`: Perl keeps a dying handler from calling itself only while this sub is running.
        &$target if defined &$target;
    };
}

sub DELETE {
    my ($self, $name) = @_;
    return delete $self->{real}{$name} if $name ne '__DIE__';
    my $handler = $self->{handler};
    $self->STORE($name, undef);
    return $handler;
}

sub CLEAR { $_[0]->DELETE($_) for keys %{ $_[0]{real} } }

sub EXISTS { return $_[1] eq '__DIE__' ? defined $_[0]{handler} : exists $_[0]{real}{ $_[1] } }

sub FIRSTKEY {
    keys %{ $_[0]{real} };
    return scalar each %{ $_[0]{real} };
}

sub NEXTKEY { return scalar each %{ $_[0]{real} } }

1;
