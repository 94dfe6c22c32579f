// result: safe
// refuted: opposition raise lower
// The effects do not commute, but no state enables both.
@init
const RISING: bool;
@variables
var flag: bool;
@operations
procedure raise() modifies flag; requires RISING; ensures flag;
procedure lower() modifies flag; requires !RISING; ensures !flag;
