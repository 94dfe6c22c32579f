//! Large specs, whose conflicts are known by construction.

/// Cinemas that share only their members. Each has four operations and four conflicts, so the
/// real work grows with the number of operations.
pub fn wide(operations: usize) -> String {
    let each = |text: &dyn Fn(usize) -> String| (0..operations / 4).map(text).collect::<String>();
    let variables = each(&|n| format!("var showing{n}: [Film]bool; var sold{n}: [Film]int;\n"));
    let invariant = each(&|n| {
        format!(
            "forall f: Film :: sold{n}[f] <= {} && (sold{n}[f] != 0 ==> showing{n}[f]);\n",
            n + 1
        )
    });
    let procedures = each(&|n| {
        format!(
            "procedure open{n}(f: Film) modifies showing{n}; ensures showing{n} == old(showing{n})[f := true];
procedure close{n}(f: Film) modifies showing{n}; requires sold{n}[f] == 0; ensures showing{n} == old(showing{n})[f := false];
procedure sell{n}(m: Member, f: Film, seats: int) modifies sold{n};
    requires member[m] && showing{n}[f] && seats > 0 && sold{n}[f] + seats <= {seats};
    ensures sold{n} == old(sold{n})[f := old(sold{n})[f] + seats];
procedure refund{n}(f: Film, seats: int) modifies sold{n}; requires showing{n}[f] && seats > 0;
    ensures sold{n} == old(sold{n})[f := old(sold{n})[f] - seats];
",
            seats = n + 1
        )
    });
    format!(
        "@init type Member; type Film;
@variables var member: [Member]bool;\n{variables}
@equals [Member]bool @as @this == @other; @equals [Film]bool @as @this == @other; @equals [Film]int @as @this == @other;
@invariant {invariant}
@operations procedure join(m: Member) modifies member; ensures member == old(member)[m := true];\n{procedures}"
    )
}

/// Operations on one map of quotas. Each pair of those that use some up conflicts, so the real work
/// grows with the square of their number.
pub fn dense(operations: usize) -> String {
    let procedures = (0..operations / 2).map(|n| {
        format!(
            "procedure take{n}(t: Tenant, size: int) modifies used; requires size > 0 && used[t] + size + {n} <= QUOTA;
    ensures used == old(used)[t := old(used)[t] + size + {n}];
procedure free{n}(t: Tenant, size: int) modifies used; requires size > {n};
    ensures used == old(used)[t := old(used)[t] - size + {n}];\n"
        )
    });
    format!(
        "@init type Tenant; const QUOTA: int;
@variables var used: [Tenant]int;
@equals [Tenant]int @as @this == @other;
@invariant forall t: Tenant :: used[t] <= QUOTA;
@operations\n{}",
        procedures.collect::<String>()
    )
}

/// One operation that conflicts with itself, and has this many parameters.
pub fn with_parameters(count: usize) -> String {
    let each = |text: &dyn Fn(usize) -> String| (2..count).map(text).collect::<String>();
    format!(
        "@import Table;
@init type Tank;
@variables var litres: Table Tank int;
@invariant forall t: Tank :: litres[t] >= 0;
@start allAre(litres, 0);
@operations
procedure fill(t: Tank, amount: int) modifies litres; requires amount > 0;
    ensures litres == addAt(old(litres), t, amount);
procedure drain(t: Tank, amount: int{}) modifies litres;
    requires 0 < amount && amount <= litres[t]{};
    ensures litres == addAt(old(litres), t, -amount);",
        each(&|n| format!(", gauge{n}: int")),
        each(&|n| format!(" && 0 <= gauge{n}")),
    )
}
