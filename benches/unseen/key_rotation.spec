// Rotation of token-signing keys by version: a key is published before it signs, and retired only when no live token uses it.
@import Table;

@init
type Token;

@variables
var oldest: int;
var signing: int;
var newest: int;
var live: Table Token bool;
var signedWith: Table Token int;

@invariant
1 <= oldest && oldest <= signing;
signing <= newest;
forall t: Token :: live[t] ==> oldest <= signedWith[t] && signedWith[t] <= signing;

@start
oldest == 1 && signing == 1 && newest == 1;
allAre(live, false) && allAre(signedWith, 0);

@operations

procedure publish()
    modifies newest;
    ensures newest == old(newest) + 1;

procedure promote()
    modifies signing;
    requires signing < newest;
    ensures signing == old(signing) + 1;

procedure sign({:fresh} t: Token)
    modifies live, signedWith;
    let version = signing;
    requires !live[t];
    ensures live == old(live[t := true]);
    ensures signedWith == old(signedWith[t := version]);

procedure expire(t: Token)
    modifies live;
    requires {:origin} live[t];
    ensures live == old(live[t := false]);

procedure retire()
    modifies oldest;
    requires oldest < signing;
    requires forall t: Token :: live[t] ==> signedWith[t] > oldest;
    ensures oldest == old(oldest) + 1;
