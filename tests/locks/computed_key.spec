// Long addresses are shortened by a hash, and a hash is given out once.
@init
type Address;
type Hash;
function hash(a: Address): Hash;
@variables
var users: [Hash]int;
@equals [Hash]int @as @this == @other;
@invariant
forall h: Hash :: users[h] <= 1;
@operations
procedure shorten(address: Address)
    modifies users;
    requires users[hash(address)] == 0;
    ensures users == old(users[hash(address) := users[hash(address)] + 1]);
