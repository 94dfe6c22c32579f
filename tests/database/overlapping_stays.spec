// The fix is an exclusion constraint.
// read_committed: book book
// repeatable_read: book book
@import Table;
@init type Room; type Stay;
@variables var made: Table Stay bool; var room: Table Stay Room; var from, to: Table Stay int;
@invariant forall a: Stay, b: Stay ::
    a != b && made[a] && made[b] && room[a] == room[b] ==> to[a] <= from[b] || to[b] <= from[a];
@operations
procedure book({:fresh} s: Stay, r: Room, first: int, last: int)
    requires first < last;
    requires forall b: Stay :: made[b] && room[b] == r ==> last <= from[b] || to[b] <= first;
{ made[s] := true; room[s] := r; from[s] := first; to[s] := last; }
