# Correct matches with code blocks, on strings that grow and are released.
for my $round (1 .. 30000) {
    my ($line, $seen) = ("id=", 0);
    $line .= "7" x 40;
    $line =~ /=(?{ $seen++ })[a-z]*/;
    undef $line;
}
