/// A register in which the last writer wins: the later time, and in a tie the higher replica
/// number. Mark the writer `{:replica}`, or two writes can tie in both. Values are integers; for a
/// text or an identifier, declare a synonym such as `type Title = int;`.
@type datatype
@name LwwRegister

@content

/// The winning write so far.
type LwwRegister = [LwwPart]int;

/// Names one of the three parts of a write.
type LwwPart;

/// What was written.
const unique LwwValue: LwwPart;

/// When it was written.
const unique LwwTime: LwwPart;

/// The number of the replica that wrote it.
const unique LwwWriter: LwwPart;

/// There is no fourth part.
axiom (forall part: LwwPart :: part == LwwValue || part == LwwTime || part == LwwWriter);

/// `register` after a write, which is dropped unless it wins.
function lwwWrite(register: LwwRegister, value: int, time: int, writer: int): LwwRegister {
    if lwwWins(register, time, writer) then
        register[LwwValue := value][LwwTime := time][LwwWriter := writer]
    else
        register
}

/// A write by `writer` at `time` beats the one that `register` holds.
function lwwWins(register: LwwRegister, time: int, writer: int): bool {
    time > register[LwwTime] || (time == register[LwwTime] && writer > register[LwwWriter])
}

/// The value of the winning write.
function lwwRead(register: LwwRegister): int { register[LwwValue] }

/// The value, the time and the writer are all zero. A write at time 0 or before may lose to it.
function lwwIsNew(register: LwwRegister): bool {
    register[LwwValue] == 0 && register[LwwTime] == 0 && register[LwwWriter] == 0
}

@equals @this == @other;
