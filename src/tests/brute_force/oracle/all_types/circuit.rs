//! Boolean gates over a SAT solver.

use batsat::{BasicSolver, Lit, SolverInterface, lbool};

pub struct Circuit {
    solver: BasicSolver,
    pub truth: Lit,
}

impl Circuit {
    pub fn new() -> Circuit {
        let mut solver = BasicSolver::default();
        let truth = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![truth]);
        Circuit { solver, truth }
    }

    pub fn input(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }

    pub fn constant(&self, value: bool) -> Lit {
        if value { self.truth } else { !self.truth }
    }

    pub fn require_any(&mut self, mut clause: Vec<Lit>) {
        self.solver.add_clause_reuse(&mut clause);
    }

    pub fn all(&mut self, mut parts: Vec<Lit>) -> Lit {
        parts.retain(|&part| part != self.truth);
        match parts[..] {
            [] => self.truth,
            [only] => only,
            _ if parts.contains(&!self.truth) => !self.truth,
            _ => {
                let gate = self.input();
                parts.iter().for_each(|&part| self.require_any(vec![!gate, part]));
                self.require_any(parts.iter().map(|&part| !part).chain([gate]).collect());
                gate
            }
        }
    }

    pub fn any(&mut self, parts: Vec<Lit>) -> Lit {
        !self.all(parts.into_iter().map(|part| !part).collect())
    }

    pub fn can_all_hold(&mut self, parts: &[Lit]) -> bool {
        self.solver.solve_limited(parts) == lbool::TRUE
    }
}
