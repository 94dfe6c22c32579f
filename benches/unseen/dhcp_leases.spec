// DHCP servers that share one address pool. A device holds at most one address, and a blocked address is never leased.
@import Table;

@init
type Address;
type Device;

@variables
var leased: Table Address bool;
var holder: Table Address Device;
var online: Table Device bool;
var addressOf: Table Device Address;
var blocked: Table Address bool;

@invariant
forall a: Address :: leased[a] ==> online[holder[a]] && addressOf[holder[a]] == a;
forall d: Device :: online[d] ==> leased[addressOf[d]] && holder[addressOf[d]] == d;
forall a: Address :: !(blocked[a] && leased[a]);

@start
allAre(leased, false) && allAre(online, false) && allAre(blocked, false);

@operations

procedure grant(d: Device, a: Address)
    modifies leased, holder, online, addressOf;
    requires !online[d] && !leased[a] && !blocked[a];
    ensures leased == old(leased[a := true]);
    ensures holder == old(holder[a := d]);
    ensures online == old(online[d := true]);
    ensures addressOf == old(addressOf[d := a]);

procedure release(d: Device)
    modifies leased, online;
    let a = addressOf[d];
    requires online[d];
    ensures leased == old(leased[a := false]);
    ensures online == old(online[d := false]);

procedure block(a: Address)
    modifies blocked;
    requires !leased[a];
    ensures blocked == old(blocked[a := true]);

procedure unblock(a: Address)
    modifies blocked;
    requires blocked[a];
    ensures blocked == old(blocked[a := false]);
