/// A flag that starts lowered and can be raised.
@type datatype
@name CrdtFlag

@content

/// True once it is raised.
type CrdtFlag = bool;

/// The flag is lowered. It starts so only if `@start` says this.
function initialiseFlag(flag: CrdtFlag): bool { !flag }

/// The flag is raised.
function setFlag(flag: CrdtFlag): bool { flag }

/// Holds of any flag, so as an effect it leaves the flag's value open.
function resetFlag(flag: CrdtFlag): bool { true }

/// Whether the flag is raised.
function status(flag: CrdtFlag): bool { flag }

@equals @this == @other;
