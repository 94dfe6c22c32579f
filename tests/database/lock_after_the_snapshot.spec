// An advisory lock helps only where each statement has a snapshot of its own.
// read_committed:
// repeatable_read: promote promote
@import Table;
@init type User;
@variables var leads: Table User bool;
@operations
procedure promote(u: User) acquires team; requires forall other: User :: !leads[other]; { leads[u] := true; }
