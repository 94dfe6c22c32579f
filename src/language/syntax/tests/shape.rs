//! Trees as text with every grouping in parentheses, so that tests can compare them.

use itertools::Itertools;

use crate::language::syntax::tree::*;

pub fn expr(e: &Expr) -> String {
    let list = |items: &[Expr], between| items.iter().map(expr).join(between);
    match &e.kind {
        ExprKind::Bool(truth) => truth.to_string(),
        ExprKind::Int(number) => number.to_string(),
        ExprKind::Real(number) => format!("({}.0 / {}.0)", number.numer(), number.denom()),
        ExprKind::Name(name) => name.text.clone(),
        ExprKind::This => "@this".into(),
        ExprKind::Other => "@other".into(),
        ExprKind::Position(position) => format!("@{position}"),
        ExprKind::Old(inner) => format!("old({})", expr(inner)),
        ExprKind::Call(name, arguments) => format!("{}({})", name.text, list(arguments, ", ")),
        ExprKind::Select(map, keys) => format!("{}[{}]", expr(map), list(keys, ", ")),
        ExprKind::Update(map, keys, value) => {
            format!("{}[{} := {}]", expr(map), list(keys, ", "), expr(value))
        }
        ExprKind::Field(value, name) => format!("{}->{}", expr(value), name.text),
        ExprKind::FieldUpdate(value, name, new) => {
            format!("{}->({} := {})", expr(value), name.text, expr(new))
        }
        ExprKind::Is(value, name) => format!("({} is {})", expr(value), name.text),
        ExprKind::Let(bound, body) => {
            let names = bound.iter().map(|(name, _)| &name.text).join(", ");
            let values = bound.iter().map(|(_, value)| expr(value)).join(", ");
            format!("(var {names} := {values}; {})", expr(body))
        }
        ExprKind::Unary(UnaryOp::Not, inner) => format!("(!{})", expr(inner)),
        ExprKind::Unary(UnaryOp::Negate, inner) => format!("(-{})", expr(inner)),
        ExprKind::Unary(UnaryOp::ToInt, inner) => format!("int({})", expr(inner)),
        ExprKind::Unary(UnaryOp::ToReal, inner) => format!("real({})", expr(inner)),
        ExprKind::Binary(op, a, b) => format!("({} {} {})", expr(a), operator(*op), expr(b)),
        ExprKind::And(parts) => format!("({})", list(parts, " && ")),
        ExprKind::Or(parts) => format!("({})", list(parts, " || ")),
        ExprKind::If(a, b, c) => format!("(if {} then {} else {})", expr(a), expr(b), expr(c)),
        ExprKind::Ascribe(inner, to) => format!("({}: {})", expr(inner), ty(to)),
        ExprKind::Bind { binder, type_params, bindings: bound, body } => {
            let binder = format!("{binder:?}").to_lowercase();
            format!("({binder} {}{} :: {})", angled(type_params), bindings(bound), expr(body))
        }
    }
}

fn operator(op: BinaryOp) -> &'static str {
    ["<==>", "==>", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "div", "mod", "/"][op as usize]
}

pub fn ty(t: &Type) -> String {
    match &t.kind {
        TypeKind::Bool => "bool".into(),
        TypeKind::Int => "int".into(),
        TypeKind::Real => "real".into(),
        TypeKind::Named(name, arguments) if arguments.is_empty() => name.text.clone(),
        TypeKind::Named(name, arguments) => {
            format!("({} {})", name.text, arguments.iter().map(ty).join(" "))
        }
        TypeKind::Map { params, keys, value } => {
            format!("({}[{}]{})", angled(params), keys.iter().map(ty).join(", "), ty(value))
        }
    }
}

fn names(names: &[Name], between: &str) -> String {
    names.iter().map(|name| &name.text).join(between)
}

fn angled(params: &[Name]) -> String {
    if params.is_empty() { String::new() } else { format!("<{}>", names(params, ", ")) }
}

fn attributes(attributes: &[Attribute]) -> String {
    let strings = |it: &Attribute| it.strings.iter().map(|text| format!(" {text:?}")).join(",");
    attributes.iter().map(|it| format!("{{:{}{}}} ", it.name.text, strings(it))).join("")
}

fn bindings(bindings: &[Binding]) -> String {
    let binding = |it: &Binding| {
        let condition = it.condition.iter().map(|(_, e)| format!(" where {}", expr(e))).join("");
        format!("{}{}: {}{condition}", attributes(&it.attributes), it.name.text, ty(&it.ty))
    };
    bindings.iter().map(binding).join(", ")
}

fn declaration(declaration: &Declaration) -> String {
    match &declaration.kind {
        DeclarationKind::Type { name, params, synonym } => {
            let params = params.iter().map(|param| format!(" {}", param.text)).join("");
            let synonym = synonym.iter().map(|it| format!(" = {}", ty(it))).join("");
            format!("type {}{params}{synonym};", name.text)
        }
        DeclarationKind::Constants { unique, bindings: constants } => {
            format!("const {}{};", if *unique { "unique " } else { "" }, bindings(constants))
        }
        DeclarationKind::Datatype(Datatype { name, params, constructors }) => {
            let each =
                constructors.iter().map(|it| format!("{}({})", it.name.text, bindings(&it.fields)));
            format!("datatype {}{} {{ {} }}", name.text, angled(params), each.format(", "))
        }
        DeclarationKind::Axiom(e) => format!("axiom {};", expr(e)),
        DeclarationKind::Function(function) => {
            let param = |(name, of): &(Option<Name>, Type)| {
                name.iter().map(|name| format!("{}: ", name.text)).join("") + &ty(of)
            };
            format!(
                "function {}{}{}({}): {}{}",
                attributes(&function.attributes),
                function.name.text,
                angled(&function.type_params),
                function.params.iter().map(param).join(", "),
                ty(&function.result),
                function.body.as_ref().map_or(";".into(), |body| format!(" {{ {} }}", expr(body))),
            )
        }
    }
}

fn clause(clause: &Clause) -> String {
    match &clause.kind {
        ClauseKind::Modifies(variables) => format!("modifies {};", names(variables, ", ")),
        ClauseKind::Requires(marks, e) => format!("requires {}{};", attributes(marks), expr(e)),
        ClauseKind::Acquires(_, locks) => format!("acquires {} locks;", locks.len()),
        ClauseKind::Isolation(level) => format!("isolation {};", level.text),
        ClauseKind::Ensures(e) => format!("ensures {};", expr(e)),
        ClauseKind::Let(marks, name, e) => {
            format!("let {}{} = {};", attributes(marks), name.text, expr(e))
        }
    }
}

fn example(example: &Example) -> String {
    let each = |word, all: &[Expr]| all.iter().map(|e| format!(" {word} {};", expr(e))).join("");
    let call = |(name, arguments): &(Name, Vec<Expr>)| {
        format!(" call {}({});", name.text, arguments.iter().map(expr).join(", "))
    };
    let outcome = match &example.outcome {
        Outcome::Expect(conditions) => each("expect", conditions),
        Outcome::Refused => " refused;".into(),
        Outcome::Blank => " expect ?;".into(),
    };
    let (given, calls) = (each("given", &example.given), example.calls.iter().map(call).join(""));
    format!("example ({}){given}{calls}{outcome}", bindings(&example.names))
}

pub fn spec(spec: &SpecFile) -> String {
    let condition = |e| format!("{};", expr(e));
    let mut lines = vec![format!("@import {};", names(&spec.imports, ", ")), "@init".into()];
    lines.extend(spec.init.iter().map(declaration));
    lines.push("@variables".into());
    lines.extend(spec.variables.chunks(1).map(|one| format!("var {};", bindings(one))));
    lines.extend(
        spec.equals.iter().map(|e| format!("@equals {} @as {};", ty(&e.ty), expr(&e.body))),
    );
    lines.push("@invariant".into());
    lines.extend(spec.invariant.iter().map(condition));
    lines.push("@start".into());
    lines.extend(spec.start.iter().map(condition));
    lines.push("@operations".into());
    for operation in &spec.operations {
        lines.push(format!("procedure {}({})", operation.name.text, bindings(&operation.params)));
        lines.extend(operation.clauses.iter().map(clause));
    }
    lines.push("@examples".into());
    lines.extend(spec.examples.iter().map(example));
    lines.join("\n")
}
