# Loaded with -M before the program is read. It reports on descriptor 3 how the program ended,
# and gives the proof that test code ran. It loads no module, since that could hide a missing `use`.
package Halubox::Shim;

BEGIN { $^H |= 0x602 }    # `use strict`, without strict.pm

my $MESSAGE_LENGTH = 2000;
my $FRAMES         = 300;    # caller(N) takes N steps, and a runaway recursion is very deep

my $folder = __FILE__ =~ s{/Halubox/Shim\.pm\z}{}r;
my ($script, $job, $home, $token_pipe, $pid, $token, $source_lines, %option, $finished, $failed);

# Options: `end`, the line that calls reached_end; `exits`, true if the test code may exit with 0;
# `hooks`, true if the program may set a __DIE__ handler of its own; `call`, a function to call;
# `files`, true if the job has files of its own; `watch`, true to find what differed.
sub import {
    my (undef, @options) = @_;
    install($0);
    start(@options);
}

# What is the same for every test, and so is done before a warm perl forks.
sub install {
    ($script) = @_;
    ($job, $home) = ($script =~ s{/[^/]*\z}{}r, $ENV{HOME});
    @INC = grep { $_ ne $folder } @INC;
    delete @INC{ grep { m{\AHalubox/} } keys %INC };
    open $token_pipe, '<&=:unix', 4 or die "no token's line on descriptor 4: $!\n";
    *CORE::GLOBAL::exit = \&on_exit;
}

sub load_call_support {
    return if defined &Halubox::Call::make;
    load($_) for qw(Values Call);
}

sub load {
    my $file = "$folder/Halubox/$_[0].pm";
    require $file;
    delete $INC{$file};
}

# Its path within the job, if it is one of the job's files. They lie beside the script and in $HOME.
sub name_in_job {
    my ($path) = @_;
    return if !$option{files} || $path eq $script;
    return $path =~ m{\A(?:\Q$job\E/|\Q$home\E/|(?![/(]))(.+)}s ? $1 : ();
}

sub start {
    %option = @_;
    $pid    = $$;
    $option{checker} = @ARGV;    # no other program is given arguments
    my $line;
    ($token, $source_lines) = split ' ', $line if sysread $token_pipe, $line, 256;
    close $token_pipe;
    $SIG{__DIE__} = \&on_die;
    if ($option{hooks}) {
        load('Signals');
        Halubox::Signals::keep(\&on_die);
    }
    if ($option{call}) {
        load_call_support();
        # Demo code compares $0 with its own file, while FindBin needs one that exists.
        Halubox::Call::prepare($option{files} ? "$job/./main.pl" : 'caller.pl');
    }
    if ($option{watch}) {
        load('Watch');
        Halubox::Watch::install(sub { $_[0] eq $script ? $_[1] <= $source_lines : name_in_job($_[0]) });
    }
    unshift @INC, $job, "$job/lib" if $option{files};
    $! = 0;
}

sub tell_engine {
    local ($!, $SIG{PIPE});
    open my $report, '>&', 3 or return;
    binmode $report;
    my ($line, $done) = ("\n$_[0]\n", 0);
    $done += syswrite($report, $line, length $line, $done) || return while $done < length $line;
}

sub quote {
    my $text = substr $_[0], 0, $MESSAGE_LENGTH;
    utf8::encode($text) if utf8::is_utf8($text);
    $text =~ s/([\x00-\x1f"\\])/sprintf '\\u%04x', ord $1/ge;
    return qq{"$text"};
}

sub report {
    my ($kind, $line, %text) = @_;
    report('difference', 0, Halubox::Watch::difference()) if $option{watch} && $kind ne 'difference';
    my $fields = join '', map { qq{,"$_":} . quote($text{$_}) } keys %text;
    tell_engine(sprintf '{"kind":"%s","line":%d%s}', $kind, $line, $fields);
}

# The calls that led here, innermost first, as [file, line, subroutine].
sub frames {
    my @frames;
    for my $depth (0 .. $FRAMES) {
        my @frame = caller $depth or last;
        push @frames, [ @frame[ 1 .. 3 ] ];
    }
    return @frames;
}

sub script_lines {
    return map { $_->[1] } grep { $_->[0] eq $script } @_;
}

sub in_thread { return defined &threads::tid && threads->tid }

sub on_die {
    my ($error) = @_;
    my $thread = in_thread();
    return if $^S && !$thread;
    my $errno  = $! + 0;
    my @frames = frames();

    # $^S is undefined while anything is being compiled, and a thread's body is itself an eval.
    # What a BEGIN block or a require catches is thrown again, and comes back here.
    my $evals = grep { $_->[2] eq '(eval)' } @frames;
    return if $thread ? $evals > 1 : $evals && !defined $^S;

    my $kind =
          $thread || $$ != $pid                      ? 'aside'
        : ${^GLOBAL_PHASE} =~ /\A(?:START|CHECK)\z/ ? 'compile'
        :                                              'die';
    $failed = 1 if $kind ne 'aside';
    local ($@, $!);
    my $message = ref $error ? eval { "$error" } // '' : $error;
    my @lines   = script_lines(@frames);
    my ($first) = grep { $_->[0] eq $script || name_in_job($_->[0]) } @frames;
    report(
        $kind, $lines[0] // 0,
        $first && $first->[0] ne $script ? (place => " at $first->[0] line $first->[1].") : (),
        test_line => (grep { defined $token && $_ > $source_lines } @lines)[0] // 0,
        message   => $message,
        class     => ref $error,
        errno     => $errno,
        script    => $script,
        home      => $home,
    );
}

sub on_exit : prototype(;$) {
    my $status = @_ ? $_[0] : 0;
    if ($$ == $pid && ($status || defined $token)) {
        my @lines = script_lines(frames());
        my $by_test =
            defined $token && (caller)[1] eq $script && !grep { $_ <= $source_lines } @lines;
        my $success = do { local $SIG{__WARN__} = sub { }; $status % 256 == 0 };
        if    (!$success)                  { $failed   = 1 }
        elsif ($by_test && $option{exits}) { $finished = 1 }
        report('exit', $lines[0] // 0, $option{checker} ? (class => 'checker') : ());
    }
    CORE::exit($status);
}

sub reached_end {
    my (undef, $file, $line) = caller;
    $finished = 1 if $file eq $script && $line == $option{end} && !caller 1;
    return;
}

# The runner appends a call of this to the solution of a call test.
sub answer {
    my $value = Halubox::Call::make(%option);
    tell_engine("$token $value") if $$ == $pid;
    CORE::exit(0);
}

# Asks the test frameworks themselves: Test.pm leaves the status at 0, and an END block can reset it.
sub assertions_failed {
    return 1 if $INC{'Test.pm'} && @{ *{ $Test::{FAILDETAIL} }{ARRAY} };
    if ($INC{'Test2/API.pm'}) {
        return scalar grep { $_->failed } Test2::API::test2_stack()->all;
    }
    return $INC{'Test/Builder.pm'} && grep { !$_ } Test::Builder->new->summary;
}

# Defined before any of the program's END blocks, so it runs after them all.
END {
    if (defined $token && $$ == $pid) {
        if    (assertions_failed())   { report('assertion', 0) }
        elsif ($finished && !$failed) { tell_engine($token) }
    }
}

1;
