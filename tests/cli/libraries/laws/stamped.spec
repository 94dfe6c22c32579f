// Writes commute. The later time wins, and in a tie the higher writer.
@import Stamped;

@init
type Title;

@variables
var title: Stamped Title;

@operations

procedure rename(new: Title, {:fresh} stamp: Stamp)
{ title := stampedWrite(title, new, stamp); }

@examples

example (a: Title, b: Title)
    given title->stamp == Stamp(0, 0);
    call rename(a, Stamp(2, 1)) alongside rename(b, Stamp(1, 2));
    expect title->value == a;

example (a: Title, b: Title)
    given title->stamp == Stamp(0, 0);
    call rename(a, Stamp(1, 1)) alongside rename(b, Stamp(1, 2));
    expect title->value == b;
