use strict;
use List::Total qw(total);

<STDIN>;
print total(split ' ', <STDIN>), "\n";
