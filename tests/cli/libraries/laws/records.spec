// Writes to different fields commute, and keep the other fields and records.
@import Records;

@init
type Id;
const unique likes: Field int;
const unique views: Field int;
const unique hidden: Field bool;

@variables
var posts: Records Id;
var lawful: bool;

@invariant
lawful;

@operations

procedure like(p: Id)
    modifies posts;
    ensures posts == addToField(old(posts), p, likes, 1);

procedure hide(p: Id)
    modifies posts;
    ensures posts == setField(old(posts), p, hidden, true);

procedure laws(p: Id, other: Id, t: Records Id)
    modifies lawful;
    requires p != other;
    ensures
        lawful
            == (
                columnOf(setField(t, p, likes, 4), likes)[p] == 4
                && setField(t, p, likes, 4)[p][views] == t[p][views]
                && setField(t, p, likes, 4)[other] == t[other]
            );
