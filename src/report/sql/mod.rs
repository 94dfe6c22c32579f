//! SQL for PostgreSQL: the fixes that `cec locks` proposes, and races to run on a real server.

pub(super) mod advice;
mod expression;
pub mod isolationtester;
mod schema;
mod tables;

use crate::spec::BinaryOp;

/// PostgreSQL cuts a longer name short.
const MAX_NAME_BYTES: usize = 63;

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A name that stays apart from others with another `number`, however long it is.
fn quoted_apart(name: &str, number: usize) -> String {
    match name.len() <= MAX_NAME_BYTES {
        true => quoted(name),
        false => quoted(&format!(
            "{} {number}",
            name.chars().take(MAX_NAME_BYTES / 4 - 2).collect::<String>()
        )),
    }
}

fn string(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// `None` for one that SQL has no operator for.
fn operator(op: BinaryOp) -> Option<&'static str> {
    Some(match op {
        BinaryOp::Eq | BinaryOp::Iff => "=",
        BinaryOp::Ne => "<>",
        BinaryOp::Lt => "<",
        BinaryOp::Le => "<=",
        BinaryOp::Gt => ">",
        BinaryOp::Ge => ">=",
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::RealDiv => "/",
        BinaryOp::Implies | BinaryOp::Div | BinaryOp::Mod => return None,
    })
}
