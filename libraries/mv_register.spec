/// A multi-value register. A write replaces the writes that its caller has seen, so the values of
/// concurrent writes are all kept, until a later write replaces them.
/// A write takes a `{:fresh}` tag, and the tags that it replaces as a parameter of type `[t]bool`.
@type datatype
@name MvRegister

@content

/// Values of type `v`, each under a tag of type `t`: those ever written, and those since replaced.
type MvRegister v t = [MvHalf][t][v]bool;

/// Names one of the two halves.
type MvHalf;

/// The half that records writes.
const unique MvWritten: MvHalf;

/// The half that records which writes were replaced.
const unique MvReplaced: MvHalf;

/// There is no third half.
axiom (forall half: MvHalf :: half == MvWritten || half == MvReplaced);

/// `register` with `value` written under `tag`, in place of the writes in `seen`.
/// Require `mvCanWrite`.
function mvWrite<v, t>(register: MvRegister v t, value: v, tag: t, seen: [t]bool): MvRegister v t {
    register[MvWritten := register[MvWritten][tag := register[MvWritten][tag][value := true]]][
        MvReplaced := (lambda other: t ::
            (lambda x: v :: register[MvReplaced][other][x] || seen[other])
        )
    ]
}

/// `tag` is new, and every tag in `seen` has been used.
/// Concurrent writes keep this true if `tag` is `{:fresh}` and they require it too.
function mvCanWrite<v, t>(register: MvRegister v t, tag: t, seen: [t]bool): bool {
    (forall x: v :: !register[MvWritten][tag][x] && !register[MvReplaced][tag][x])
    && (forall other: t :: seen[other] ==> (exists x: v :: register[MvWritten][other][x]))
}

/// `seen` has every write that is not yet replaced. Check it with `requires {:origin}`.
function mvSeesAll<v, t>(register: MvRegister v t, seen: [t]bool): bool {
    (forall tag: t, x: v ::
        register[MvWritten][tag][x] && !register[MvReplaced][tag][x] ==> seen[tag]
    )
}

/// `value` is one of the register's current values.
function mvHolds<v, t>(register: MvRegister v t, value: v): bool {
    (exists tag: t :: register[MvWritten][tag][value] && !register[MvReplaced][tag][value])
}

/// Nothing has been written.
function mvIsNew<v, t>(register: MvRegister v t): bool {
    (forall tag: t, x: v :: !register[MvWritten][tag][x] && !register[MvReplaced][tag][x])
}

@equals @this == @other;
