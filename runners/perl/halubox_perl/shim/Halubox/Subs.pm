# Which of the subs, methods and modules that a file uses exist nowhere.
# Each finding is [kind, line, name, package, candidates].
package Halubox::Subs;

use strict;
no strict 'refs';
use mro ();

my $FOREIGN_SYSTEM = qr{\A(?:Win32\w*|VMS|OS2|Mac|Cygwin)\b};

# Their AUTOLOAD serves only the names that they export.
my %CLOSED = map { $_ => 1 } qw(POSIX Fcntl Socket File::Glob Time::HiRes Sys::Syslog);

my ($uses, $script, %absent);

sub missing {
    ($uses, $script, my @optional) = @_;
    my @found = load_requirements(@optional);
    for my $import (@{ $uses->{imports} }) {
        my ($package, $module, @names) = @$import;
        $uses->{open} = 1 if $absent{$module} || !eval "package $package; \$module->import(\@names); 1";
    }
    while (my ($class, $parents) = each %{ $uses->{parents} }) {
        eval { push @{"${class}::ISA"}, @$parents };
    }
    push @found, map { missing_sub($_) } grep { is_expected($_) } @{ $uses->{calls} };
    push @found, map { missing_method($_) } grep { is_expected($_) } @{ $uses->{methods} };
    return @found;
}

sub load_requirements {
    my %optional = map { $_ => 1 } @_, map { $_->{guard} ? $_->{file} : () } @{ $uses->{requires} };
    my (@found, %tried);
    for my $required (grep { !$tried{ $_->{file} }++ } @{ $uses->{requires} }) {
        my $file = $required->{file};
        next if load($file);
        my $is_absent = index($@, "Can't locate $file in ") == 0;
        my ($module) = map { s{/}{::}gr } $file =~ m{\A([\w/]+)\.pm\z};
        if (!defined $module) {    # Where a plain file lies depends on the working folder.
            $uses->{open} = 1 if !load($script =~ s{[^/]*\z}{$file}r);
            next;
        }
        $absent{$module} = 1;
        next if !$is_absent || $optional{$file} || $uses->{searches} || $file =~ $FOREIGN_SYSTEM;
        next if $uses->{strings}{$module};    # as in `if (is_installed('Foo')) { require Foo }`
        push @found, [ 'module', $required->{line}, $module, '', join ' ', Halubox::Check::modules_beside($module) ];
    }
    return @found;
}

sub load {
    my ($file) = @_;
    package main;
    return eval { require $file; 1 };
}

sub is_expected {
    my ($use) = @_;
    my $package = $use->{package};
    return 0 if $use->{guard} eq 'probe' || $uses->{excused}{ $use->{name} } || $package =~ $FOREIGN_SYSTEM;
    return 0 if grep { index("${package}::", "${_}::") == 0 } keys %absent;
    return !$uses->{open} if $uses->{own}{$package};
    return 1 if is_loaded($package);

    # A module may count on its caller to load another.
    return 0 if $uses->{open} || $uses->{probed}{$package} || $use->{guard} || $uses->{excused}{$package};
    return $script !~ /\.pm\z/;
}

# Perl itself puts a few subs in packages such as utf8, PerlIO and mro.
sub is_loaded {
    my ($package) = @_;
    return $INC{ $package =~ s{::}{/}gr . '.pm' } || $package eq 'builtin' || @{"${package}::ISA"}
        || grep { B::svref_2object(\&{"${package}::$_"})->FILE !~ /\.c\z/ } subs_of($package);
}

sub subs_of {
    my ($package) = @_;
    return grep { /\A[A-Za-z_]\w*\z/ && defined &{"${package}::$_"} } keys %{"${package}::"};
}

sub exports_of {
    return map { s/\A&//r } @{"$_[0]::EXPORT"}, @{"$_[0]::EXPORT_OK"};
}

sub missing_sub {
    my ($call) = @_;
    my ($package, $name) = @$call{qw(package name)};
    return if exists &{"${package}::$name"} || $package =~ /\ACORE\b/;
    return if $CLOSED{$package} ? grep { $_ eq $name } exports_of($package) : defined &{"${package}::AUTOLOAD"};
    my $kind = $uses->{own}{$package} ? 'sub' : is_loaded($package) ? 'member' : 'unloaded';
    return [ $kind, $call->{line}, $name, $package, join ' ', subs_of($package) ];
}

sub missing_method {
    my ($call) = @_;
    my ($class, $name) = @$call{qw(package name)};
    return if $name =~ /\A(?:un)?import\z/ || $uses->{excused}{$class} || *{$class}{IO} || *{"main::$class"}{IO};
    my @ancestry = @{ mro::get_linear_isa($class) };
    return if UNIVERSAL->can($name) || grep { exists &{"${_}::$name"} } @ancestry;
    for my $ancestor (@ancestry) {
        return if defined &{"${ancestor}::AUTOLOAD"} && !$CLOSED{$ancestor};
        return if $absent{$ancestor} || $uses->{generates}{$ancestor};
        next   if !$uses->{own}{$ancestor};

        # An object system makes methods as the file runs: `has 'size'`, `with 'Role'`.
        return if $uses->{open} || $uses->{strings}{$name} || grep { defined &{"${ancestor}::$_"} } qw(has with);
    }
    return if $class eq 'IO::File' && !$INC{'IO/File.pm'};    # Perl loads this one on demand.
    my $kind = $uses->{own}{$class} || is_loaded($class) ? 'method' : 'unloaded';
    return [ $kind, $call->{line}, $name, $class, join ' ', map { subs_of($_) } @ancestry ];
}

1;
