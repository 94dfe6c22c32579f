//! Cycles and dependency order, without recursion: a chain may be as long as the file.

/// The strongly connected components, each sorted, and each after all that it has an edge to.
pub(super) fn components(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    const UNSEEN: usize = usize::MAX;
    const PLACED: usize = usize::MAX - 1;
    // Tarjan's algorithm; a node's number is its place in `open`.
    let mut lowest = vec![UNSEEN; edges.len()];
    let mut open = Vec::new();
    let mut found = Vec::new();
    for root in 0..edges.len() {
        if lowest[root] != UNSEEN {
            continue;
        }
        lowest[root] = 0;
        open.push(root);
        let mut path = vec![(root, 0, edges[root].iter())];
        while let Some((node, number, rest)) = path.last_mut() {
            let (node, number) = (*node, *number);
            match rest.next() {
                Some(&next) if lowest[next] == UNSEEN => {
                    lowest[next] = open.len();
                    path.push((next, open.len(), edges[next].iter()));
                    open.push(next);
                }
                Some(&next) => lowest[node] = lowest[node].min(lowest[next]),
                None => {
                    path.pop();
                    if lowest[node] == number {
                        let mut component = open.split_off(number);
                        component.iter().for_each(|&member| lowest[member] = PLACED);
                        component.sort_unstable();
                        found.push(component);
                    } else if let Some(&(parent, ..)) = path.last() {
                        lowest[parent] = lowest[parent].min(lowest[node]);
                    }
                }
            }
        }
    }
    found
}

pub(super) fn is_cycle(component: &[usize], edges: &[Vec<usize>]) -> bool {
    match component {
        [only] => edges[*only].contains(only),
        _ => true,
    }
}
