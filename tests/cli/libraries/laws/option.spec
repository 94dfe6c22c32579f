// An option is `None` or holds just its value.
@import Option;

@init
type Item;

@operations

procedure laws(o: Option Item, a: Item, b: Item)
    ensures valueOr(Some(a), b) == a && valueOr(None, b) == b;
    ensures Some(a) != None && (Some(a) == Some(b) ==> a == b);
    ensures o is None || o == Some(o->value);
{}
