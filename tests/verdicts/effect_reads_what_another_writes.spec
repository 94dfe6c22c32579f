// result: conflicts
// refuted: commutativity raise charge
@variables
var price: int;
var takings: int;
@operations
procedure raise() modifies price; ensures price == old(price) + 1;
procedure charge() modifies takings; ensures takings == old(takings) + price;
