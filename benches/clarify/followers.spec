@init
type User;

@variables
var follows: [User, User]bool;

@equals [User, User]bool @as @this == @other;

@operations

procedure follow(a: User, b: User)
    modifies follows;
    ensures follows == old(follows)[a, b := true];

procedure unfollow(a: User, b: User)
    modifies follows;
    ensures follows == old(follows)[a, b := false];
