/// A flag on which enabling beats every disabling, earlier or later.
/// Both only leave a mark, so they commute.
@type datatype
@name EnableWinsFlag

@content

/// Whether it was ever enabled, and whether it was ever disabled.
type EnableWinsFlag = [EnWinsFlagSelector]bool;

/// Names one of the two halves.
type EnWinsFlagSelector;

/// The half that records enabling.
const unique EnWinsFlagEnable: EnWinsFlagSelector;

/// The half that records disabling.
const unique EnWinsFlagDisable: EnWinsFlagSelector;

/// There is no third half.
axiom (forall half: EnWinsFlagSelector :: half == EnWinsFlagEnable || half == EnWinsFlagDisable);

/// `after` is `before` marked as enabled.
function enable(after: EnableWinsFlag, before: EnableWinsFlag): bool {
    after == before[EnWinsFlagEnable := true]
}

/// `after` is `before` marked as disabled.
function disable(after: EnableWinsFlag, before: EnableWinsFlag): bool {
    after == before[EnWinsFlagDisable := true]
}

/// The flag was enabled. Disabling is not consulted.
function status(flag: EnableWinsFlag): bool { flag[EnWinsFlagEnable] }

/// The flag was never enabled or disabled.
function initialiseFlag(flag: EnableWinsFlag): bool {
    !flag[EnWinsFlagEnable] && !flag[EnWinsFlagDisable]
}

/// The two flags agree in both halves.
function flagequals(x: EnableWinsFlag, y: EnableWinsFlag): bool { x == y }

@equals flagequals(@this, @other);
