//! Add wins, or remove wins. The winners count their calls for each row. A loser takes effect only
//! where the count is still the one that it has seen, so it yields to just the concurrent winners.
//!
//! To refer to a row counts as adding it.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::references::{self, Reference};
use super::{Change, ChangeId, Context};
use crate::assist::redesign::editor::{Companion, Editor};
use crate::assist::redesign::sites::{Column, Site, Slot, is_absence, is_fixed};
use crate::assist::redesign::troubles::TroubleKind;
use crate::language::syntax::tree::Section;
use crate::spec::{Expr, OperationId, Type};

/// Who adds, removes and refers to the rows of one column.
struct Parties<'c> {
    context: &'c Context<'c>,
    column: &'c Column,
    references: Vec<Reference>,
    adds: Vec<&'c Site>,
    removals: Vec<&'c Site>,
    /// Each with the conjunct in which it checks that the row is there.
    referrers: Vec<(OperationId, &'c Expr, Slot)>,
}

/// The edits of one choice.
struct Ruling<'c> {
    context: &'c Context<'c>,
    editor: Editor<'c>,
    counts: Companion,
    /// The `let` that an operation has for an entry of the counts.
    seen: BTreeMap<(OperationId, String), String>,
}

pub fn winners(context: &Context) -> Vec<Change> {
    let parties = context.columns().filter_map(|column| Parties::of(context, column));
    parties.flat_map(|it| [it.add_wins(), it.remove_wins()]).flatten().collect()
}

impl<'c> Parties<'c> {
    fn of(context: &'c Context<'c>, column: &'c Column) -> Option<Parties<'c>> {
        let spec = context.spec();
        let references = references::to(spec, column);
        let refers = |id: OperationId| {
            references
                .iter()
                .any(|it| spec.operations[id].modifies.iter().any(|id| it.variables().contains(id)))
        };
        let referrers = context.stale().into_iter().filter(|(id, _)| refers(*id)).filter_map(
            |(id, conjunct)| {
                let slot = Slot::present_in(spec, conjunct)?;
                (slot.column == *column && slot.has_fixed_keys()).then_some((id, conjunct, slot))
            },
        );
        let writes = context.sites.iter().filter(|it| it.target.column == *column);
        let removals = writes.filter(|it| is_absence(spec, &it.value)).collect_vec();
        let mut adds = context.contested(column);
        adds.retain(|it| !is_absence(spec, &it.value));
        let is_removal = |id| removals.iter().any(|it| it.operation == id);
        let referrers = referrers.filter(|(id, ..)| !is_removal(*id)).collect_vec();
        // Where other columns are written along with this one, they must have one winner.
        let is_entangled = context.troubles.iter().any(|trouble| {
            matches!(trouble.kind, TroubleKind::Diverges(it) if it != column.variable)
                && adds.iter().any(|add| {
                    trouble.involves(add.operation) && is_removal(trouble.other_than(add.operation))
                })
        });
        let is_flag = removals.first()?.value.ty == Type::Bool && !adds.is_empty() && !is_entangled;
        let are_plain = adds.iter().chain(&removals).all(|it| it.is_single && is_fixed(&it.value));
        (are_plain && (is_flag || !referrers.is_empty())).then_some(Parties {
            context,
            column,
            references,
            adds,
            removals,
            referrers,
        })
    }

    fn ruling(&self, suffix: &str, about: &str) -> Ruling<'c> {
        let (context, mut editor) = (self.context, Editor::new(self.context));
        let name = self.column.name(context.spec());
        let keys = editor.key_names(self.removals[0].target.keys.iter().map(|it| &it.ty));
        let about = format!("How often each entry of `{name}` has been {about}.");
        let counts = editor.companion(&format!("{name}{suffix}"), &about, keys, ["int", "0"]);
        editor.append(Section::Start, counts.everywhere(&format!("{} == 0;", counts.entry())));
        Ruling { context, editor, counts, seen: BTreeMap::new() }
    }

    /// The conjuncts in which a removal checks that nothing refers to its row.
    fn checks_of(&self, removal: &Site) -> Vec<&'c Expr> {
        let reads_references = |it: &Expr| {
            self.references
                .iter()
                .any(|reference| !reference.variables().is_disjoint(&it.variables()))
        };
        let stale = self.context.stale().into_iter();
        stale
            .filter(|(id, it)| *id == removal.operation && reads_references(it))
            .map(|(_, it)| it)
            .collect()
    }

    fn names(&self) -> [String; 3] {
        let adders =
            self.adds.iter().map(|it| it.operation).chain(self.referrers.iter().map(|it| it.0));
        let removers = self.removals.iter().map(|it| it.operation);
        let column = self.column.name(self.context.spec()).into();
        [column, self.context.names(adders, "or"), self.context.names(removers, "or")]
    }

    fn add_wins(&self) -> Option<Change> {
        (self.removals[0].value.ty == Type::Bool).then_some(())?;
        let about = if self.referrers.is_empty() { "set" } else { "set, or referred to" };
        let mut ruling = self.ruling("Adds", about);
        self.adds.iter().for_each(|site| ruling.count(site));
        for (id, conjunct, slot) in &self.referrers {
            let count = ruling.entry(*id, &slot.keys);
            ruling.editor.check_at_origin(*id, conjunct);
            let row = self.context.version.show(*id, &slot.expr);
            ruling.editor.add_statement(*id, &format!("{row} := true;\n{count} := {count} + 1;"));
        }
        for site in &self.removals {
            let is_unrivalled =
                ruling.yields(site.operation, &site.target.keys, &self.checks_of(site));
            ruling.editor.wrap(&site.range, &is_unrivalled, ["", ""]);
        }
        let [column, adders, removers] = self.names();
        Some(ruling.editor.finish(
            ChangeId::AddWins(self.column.clone()),
            match self.referrers.is_empty() {
                true => format!("In `{column}`, an addition beats a concurrent removal"),
                false => format!("A reference restores its entry of `{column}`"),
            },
            format!("A call of {removers} that is concurrent with one of {adders} is undone: its caller sees the entry go, and come back."),
        ))
    }

    fn remove_wins(&self) -> Option<Change> {
        let (spec, mut ruling) = (self.context.spec(), self.ruling("Removals", "removed"));
        for site in &self.removals {
            ruling.count(site);
            let id = site.operation;
            self.checks_of(site).into_iter().for_each(|it| ruling.editor.check_at_origin(id, it));
            for reference in &self.references {
                if !spec.operations[id].modifies.contains(&reference.holder(spec)?.column.variable)
                {
                    ruling
                        .editor
                        .add_after(&site.range, &reference.cascade(spec, id, &site.target.keys)?);
                }
            }
        }
        for site in &self.adds {
            let is_unrivalled = ruling.yields(site.operation, &site.target.keys, &[]);
            ruling.editor.wrap(&site.range, &is_unrivalled, ["", ""]);
        }
        let holders = self
            .references
            .iter()
            .filter_map(|it| it.holder(spec))
            .map(|it| it.column)
            .collect_vec();
        for (id, conjunct, slot) in &self.referrers {
            let is_unrivalled = ruling.yields(*id, &slot.keys, &[conjunct]);
            for site in self
                .context
                .sites
                .iter()
                .filter(|it| it.operation == *id && holders.contains(&it.target.column))
            {
                site.is_single
                    .then(|| ruling.editor.wrap(&site.range, &is_unrivalled, ["", ""]))?;
            }
        }
        let [column, adders, removers] = self.names();
        Some(ruling.editor.finish(
            ChangeId::RemoveWins(self.column.clone()),
            match self.referrers.is_empty() {
                true => format!("In `{column}`, a removal beats a concurrent addition"),
                false => format!("A removal from `{column}` takes the references with it"),
            },
            format!("A call of {adders} that is concurrent with one of {removers} is undone: its caller sees it succeed, and then vanish."),
        ))
    }
}

impl Ruling<'_> {
    fn entry(&self, id: OperationId, keys: &[Expr]) -> String {
        self.counts.at(self.context.keys(id, keys))
    }

    fn count(&mut self, site: &Site) {
        let count = self.entry(site.operation, &site.target.keys);
        self.editor.add_after(&site.range, &format!("{count} := {count} + 1;"));
    }

    /// Makes an operation a loser at `keys`, and gives the condition that no winner was concurrent.
    /// Its `checks` hold at its origin, and wherever that condition does.
    fn yields(&mut self, id: OperationId, keys: &[Expr], checks: &[&Expr]) -> String {
        let (count, version) = (self.entry(id, keys), self.context.version);
        if !self.seen.contains_key(&(id, count.clone())) {
            let earlier = self.seen.keys().filter(|(it, _)| *it == id).count();
            let seen = version.unused(&format!("{}Seen", self.counts.name)) + &"'".repeat(earlier);
            self.editor.add_clause(id, &format!("let {{:origin}} {seen} = {count};"));
            self.editor.add_clause(id, &format!("requires {seen} <= {count};"));
            self.seen.insert((id, count.clone()), seen);
        }
        let is_unrivalled = format!("{count} == {}", self.seen[&(id, count.clone())]);
        for check in checks {
            self.editor.check_at_origin(id, check);
            let shown = version.show(id, check);
            let shown = if shown.contains("::") && !shown.starts_with(['!', '('])
                || shown.contains("<==>")
            {
                format!("({shown})")
            } else {
                shown
            };
            self.editor.add_clause(id, &format!("requires {is_unrivalled} ==> {shown};"));
        }
        is_unrivalled
    }
}
