// A signing engine, after java.security.Signature: it must be set up for signing or for verifying first.

@init
type Mode;
const unique IDLE, SIGNING, VERIFYING: Mode;

@variables
var mode: Mode;
var buffered: int;

@invariant buffered >= 0;

@start mode == IDLE && buffered == 0;

@operations

procedure initSign()
    modifies mode, buffered;
    ensures mode == SIGNING && buffered == 0;

procedure initVerify()
    modifies mode, buffered;
    ensures mode == VERIFYING && buffered == 0;

procedure update(bytes: int)
    modifies buffered;
    requires mode != IDLE && bytes > 0;
    ensures buffered == old(buffered) + bytes;

procedure sign()
    modifies buffered;
    requires mode == SIGNING;
    ensures buffered == 0;

procedure verify()
    modifies buffered;
    requires mode == VERIFYING;
    ensures buffered == 0;
