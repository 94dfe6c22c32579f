//! Proves that a new design promises all that the old one did, and that on one replica it does the
//! same. Both stand in one spec for that, the old operations under other names.

use itertools::Itertools;

use super::version::Version;
use crate::language::syntax::splice::{self, insertion};
use crate::language::syntax::tree::{self, Section};
use crate::prover::engine::{Effort, Engine};
use crate::spec::query::{CallId, Frame, Query, StateId, StateOrigin};
use crate::spec::{BinaryOp, Expr, OperationId, Side, Spec};
use crate::text::source::Span;
use crate::verify::check::START;
use crate::verify::check::obligation::{enabled, prove_equal};

/// What it means for the new design to run on one replica, in the words of its spec.
#[derive(Clone, Default)]
pub struct Solo {
    /// The name and the type of each parameter that operations have gained.
    pub params: Vec<(String, String)>,
    /// What holds of those and the state: no stamp is later, and the whole share is here.
    pub conditions: Vec<String>,
    /// The statements that fill the new variables from the old ones.
    pub adoption: Vec<String>,
    /// What those need of the parameters.
    pub at_first: Vec<String>,
}

/// What could not be proved.
#[derive(Debug, PartialEq, Eq)]
pub enum Cheat {
    /// A declaration, a variable or an operation is gone or changed, or there is a new axiom.
    Redefines,
    WeakensInvariant,
    /// Some valid state or start of the old design has no counterpart, or the start is looser.
    ChangesStates,
    RefusesMore(String),
    AllowsMore(String),
    ChangesEffect(String),
}

pub fn judge(engine: &Engine, old: &Version, new: &Version, solo: &Solo) -> Result<(), Cheat> {
    let joint = keeps_declarations(old, new).then(|| joint(old, new, solo)).flatten();
    let engine = engine.for_spec(joint.ok_or(Cheat::Redefines)?.spec);
    let spec = &*engine.spec;
    let count = old.spec.operations.len();
    let added = count..new.spec.operations.len();
    let old_variables = old.spec.variables.keys().collect_vec();
    let [invariant, start, alone, adopt] =
        [0, 1, 2, 3].map(|at| OperationId::new(added.end + count + at));
    let said = |id: OperationId| &spec.operations[id].requires;

    let mut duties = vec![(Cheat::WeakensInvariant, enabled(spec, &[]))];
    duties[0].1.goals.extend(Frame::at(START).claims(said(invariant)));
    let mut first = Query::default();
    first.add_state(StateOrigin::Free);
    let mut started = first.clone();
    started.assumptions.extend(Frame::at(START).claims(spec.start.iter().flatten()));
    started.goals.extend(Frame::at(START).claims(said(start)));
    duties.push((Cheat::ChangesStates, started));
    let valid = spec.invariant.iter().chain(said(alone)).cloned().collect();
    for (premise, goals) in [(invariant, valid), (start, spec.start.clone().unwrap_or_default())] {
        let mut query = first.clone();
        let call = query.add_call(adopt);
        query.assume_enabled(spec, call, START);
        query.assumptions.extend(Frame::at(START).claims(said(premise)));
        let after = query.apply(call, START);
        query.goals.extend(Frame::at(after).claims(&goals));
        duties.push((Cheat::ChangesStates, query));
    }
    for id in old.spec.operations.keys() {
        let name = || old.name(id).to_owned();
        let both = side_by_side(spec, [id, OperationId::new(added.end + id.index()), alone]);
        let [refuses, allows] =
            [CallId::SECOND, CallId::FIRST].map(|call| implied(spec, &both, call));
        let mut effect = Query { goals: Vec::new(), ..refuses.clone() };
        let [new_state, old_state]: [StateId; 2] =
            CallId::PAIR.map(|call| effect.apply(call, START));
        prove_equal(spec, &mut effect, &old_variables, new_state, old_state);
        effect.goals.extend(Frame::at(new_state).with_call(CallId::new(2)).claims(said(alone)));
        duties.extend([
            (Cheat::RefusesMore(name()), refuses),
            (Cheat::AllowsMore(name()), allows),
            (Cheat::ChangesEffect(name()), effect),
        ]);
    }
    for operation in added.map(OperationId::new).chain([adopt]).map(|id| &spec.operations[id]) {
        if operation.modifies.iter().any(|id| old_variables.contains(id)) {
            return Err(Cheat::ChangesEffect(operation.name.clone()));
        }
    }
    let are_met = engine.map(&duties, |(_, query)| {
        !query.has_goals() || engine.ask(query, Effort::Full).is_impossible()
    });
    duties
        .into_iter()
        .zip(are_met)
        .find(|(_, is_met)| !is_met)
        .map_or(Ok(()), |((cheat, _), _)| Err(cheat))
}

/// Whether the old clauses mean in the new spec what they meant in their own.
fn keeps_declarations(old: &Version, new: &Version) -> bool {
    let declared = |it: &Version| {
        let declarations =
            it.syntax.init.iter().chain(&it.syntax.state_functions).map(|it| it.span);
        let spans = declarations.chain(it.syntax.equals.iter().map(|it| it.body.span));
        let imports = it.syntax.imports.iter().map(|name| name.text.clone());
        spans.map(|span| it.at(span).split_whitespace().join("")).chain(imports).collect_vec()
    };
    let variables = |it: &Version| {
        it.spec.variables.iter().map(|it| format!("{}: {}", it.name, it.ty)).collect_vec()
    };
    let signatures = |it: &Version| {
        let types = |id: OperationId| {
            it.spec.operations[id]
                .declared_params()
                .iter()
                .map(|it| it.ty.to_string())
                .collect_vec()
        };
        it.spec
            .operations
            .keys()
            .map(|id| [vec![it.name(id).to_owned()], types(id)].concat())
            .collect_vec()
    };
    let (kept, operations) = (declared(new), signatures(new));
    declared(old).iter().all(|it| kept.contains(it))
        && (old.spec.axioms.len(), old.syntax.equals.len())
            == (new.spec.axioms.len(), new.syntax.equals.len())
        && variables(new).starts_with(&variables(old))
        && signatures(old)
            .iter()
            .enumerate()
            .all(|(at, it)| operations.get(at).is_some_and(|new| new.starts_with(it)))
}

fn joint<'a>(old: &Version, new: &Version<'a>, solo: &Solo) -> Option<Version<'a>> {
    let renamed = old.syntax.operations.iter().enumerate().map(|(at, procedure)| {
        let name = [(procedure.name.span.range(), format!("old#{at}"))];
        splice::apply(old.text(), procedure.span.range(), &name)
    });
    let requires =
        |clauses: &[String]| clauses.iter().map(|it| format!("requires {it}\n;")).join("\n");
    let stated = |clauses: &[tree::Expr]| {
        let spans = clauses.iter().map(|it| it.span);
        requires(&spans.map(|span: Span| old.at(span).to_owned()).collect_vec())
    };
    let params = solo.params.iter().map(|(name, ty)| format!("{name}: {ty}")).join(", ");
    let procedures = [
        format!("procedure old#invariant() {} {{ }}", stated(&old.syntax.invariant)),
        format!("procedure old#start() {} {{ }}", stated(&old.syntax.start)),
        format!("procedure old#alone({params}) {} {{ }}", requires(&solo.conditions)),
        format!(
            "procedure old#adopt({params}) {} {{ {} }}",
            requires(&solo.at_first),
            solo.adoption.join(" ")
        ),
    ];
    let text = format!("\n{}\n", renamed.chain(procedures).join("\n"));
    new.edited(&[insertion(new.end_of(Section::Operations), text)])
}

/// A call of the new operation and one of the old, with the same arguments, on one replica.
fn side_by_side(spec: &Spec, calls @ [new, old, alone]: [OperationId; 3]) -> Query {
    let mut query = enabled(spec, &[]);
    let [own, theirs, solo] = calls.map(|id| query.add_call(id));
    query.assume_enabled(spec, solo, START);
    let [new, old, alone] = [new, old, alone].map(|id| &spec.operations[id]);
    for (at, param) in new.declared_params().iter().enumerate() {
        let added = alone.params.iter().position(|it| it.name == param.name && it.ty == param.ty);
        let (call, value) = match added {
            _ if at < old.declared_params().len() => (theirs, old.param(Side::Second, at)),
            Some(at) => (solo, alone.param(Side::Second, at)),
            None => continue,
        };
        let same = Expr::binary(BinaryOp::Eq, new.param(Side::First, at), value);
        query.assume(same, Frame::at(START).with_calls(own, call));
    }
    query
}

/// That the other call is allowed wherever this one is.
fn implied(spec: &Spec, both: &Query, call: CallId) -> Query {
    let (mut query, frame) = (both.clone(), Frame::at(START).with_call(call.other()));
    query.assume_made_at(spec, call, START);
    for clause in &spec.operations[query.calls[call.other()]].preconditions {
        let list = if clause.defines.is_some() { &mut query.assumptions } else { &mut query.goals };
        list.extend(frame.claims(&clause.conjuncts));
    }
    query
}
