// A bank whose accounts may not be overdrawn.
// Deposits need no coordination. Two withdrawals from one account can each see enough money.
@import Map1K;

@init
type Client;

@variables
var balances: [Client]int;

@equals [Client]int @as map1KEquals(@this, @other);

@invariant
forall c: Client :: balances[c] >= 0;

@start
forall c: Client :: balances[c] == 0;

@operations

procedure deposit(client: Client, amount: int)
    modifies balances;
    requires amount > 0;
    ensures map1KSet(client, old(balances)[client] + amount, balances, old(balances));

procedure withdraw(client: Client, amount: int)
    modifies balances;
    requires amount > 0 && balances[client] >= amount;
    ensures map1KSet(client, old(balances)[client] - amount, balances, old(balances));
