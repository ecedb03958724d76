//! A function's blocks in an order in which branches meet again: each after all that lead to it,
//! and each loop in one piece. Always running the earliest block that has lanes waiting then
//! reconverges a warp as the hardware does.

use std::ops::Range;

use crate::ptx::module::{Function, Operand, Statement};
use crate::ptx::opcode::Op;

pub(in crate::ptx) const MAX_LOOP_DEPTH: usize = 64;

pub(in crate::ptx) enum Stop {
    Block {
        statements: Range<usize>,
        /// The stops that its branch leads to, by index.
        targets: Vec<usize>,
        /// The stop for lanes that do not branch.
        next: usize,
    },
    /// Where lanes wait for the next round of a loop.
    Latch(usize),
    /// Where lanes wait to return.
    End,
}

pub(in crate::ptx) struct Loop {
    /// From its header to its latch.
    pub stops: Range<usize>,
    pub outer: Option<usize>,
}

#[derive(Default)]
pub(in crate::ptx) struct Flow {
    pub stops: Vec<Stop>,
    pub loops: Vec<Loop>,
    innermost: Vec<Option<usize>>,
}

struct Graph {
    blocks: Vec<Range<usize>>,
    /// A branch's targets, and then the next block unless the branch is always taken.
    edges: Vec<Vec<usize>>,
    /// When the search of the current region reached each block. Others count as finished.
    reached: Vec<usize>,
}

const UNSEEN: usize = usize::MAX - 1;
const FINISHED: usize = usize::MAX;

pub(super) fn labels(statement: &Statement) -> impl Iterator<Item = usize> {
    statement.operands.iter().filter_map(|operand| match operand {
        Operand::Label(target) => Some(*target),
        _ => None,
    })
}

impl Flow {
    /// Nothing if loops nest deeper than [`MAX_LOOP_DEPTH`].
    pub fn new(function: &Function) -> Option<Flow> {
        let statements = &function.statements;
        let mut starts = vec![0, statements.len()];
        for (at, statement) in statements.iter().enumerate() {
            if statement.opcode.op.ends_block() {
                starts.extend(labels(statement).chain([at + 1]));
            }
        }
        starts.sort_unstable();
        starts.dedup();
        // An empty block stands for running off the end.
        starts.push(statements.len());
        let blocks: Vec<_> = starts.windows(2).map(|pair| pair[0]..pair[1]).collect();
        let block_at = |statement: usize| starts.partition_point(|&start| start < statement);
        let edges_of = |block: &Range<usize>| {
            let Some(last) = statements[block.clone()].last() else { return Vec::new() };
            let goes_on = last.guard.is_some() || !last.opcode.op.ends_block();
            labels(last).chain(goes_on.then_some(block.end)).map(block_at).collect()
        };
        let edges = blocks.iter().map(edges_of).collect();
        let mut graph = Graph { reached: vec![UNSEEN; blocks.len()], blocks, edges };
        let (mut flow, mut stop_of) = (Flow::default(), vec![0; graph.blocks.len()]);
        flow.arrange(&mut graph, &[0], None, &mut stop_of)?;
        flow.push(Stop::End, None);

        for at in 0..flow.stops.len() {
            let Stop::Block { statements: own, .. } = &flow.stops[at] else { continue };
            let (own, end) = (own.clone(), flow.stops.len() - 1);
            let stop = |&block: &usize| {
                let restarted = flow.loops_of(at).find(|it| it.1.stops.start == stop_of[block]);
                restarted.map_or(stop_of[block], |(_, restarted)| restarted.stops.end - 1)
            };
            let mut targets: Vec<_> = graph.edges[block_at(own.start)].iter().map(stop).collect();
            let last = statements[own.clone()].last();
            let goes_on = last.is_some_and(|it| it.guard.is_some() || !it.opcode.op.ends_block());
            let next = if goes_on { targets.pop().unwrap_or(end) } else { end };
            if last.is_some_and(|last| last.opcode.op == Op::Return) {
                targets.push(end);
            }
            flow.stops[at] = Stop::Block { statements: own, targets, next };
        }
        Some(flow)
    }

    /// Those that hold a stop, innermost first, with their numbers.
    pub fn loops_of(&self, stop: usize) -> impl Iterator<Item = (usize, &Loop)> {
        let numbers = std::iter::successors(self.innermost[stop], |&it| self.loops[it].outer);
        numbers.map(|number| (number, &self.loops[number]))
    }

    pub fn blocks(&self) -> impl Iterator<Item = Range<usize>> {
        self.stops.iter().filter_map(|stop| match stop {
            Stop::Block { statements, .. } => Some(statements.clone()),
            _ => None,
        })
    }

    fn push(&mut self, stop: Stop, within: Option<usize>) {
        self.stops.push(stop);
        self.innermost.push(within);
    }

    /// Appends the unseen blocks that `entries` lead to. A cycle becomes a loop: its first block,
    /// then the rest of it, arranged in the same way.
    fn arrange(
        &mut self,
        graph: &mut Graph,
        entries: &[usize],
        outer: Option<usize>,
        stop_of: &mut [usize],
    ) -> Option<()> {
        if std::iter::successors(outer, |&it| self.loops[it].outer).count() > MAX_LOOP_DEPTH {
            return None;
        }
        for component in graph.components(entries).into_iter().rev() {
            let (first, start) = (component[0], self.stops.len());
            let is_loop = component.len() > 1 || graph.edges[first].contains(&first);
            let number = self.loops.len();
            let statements = graph.blocks[first].clone();
            stop_of[first] = start;
            let within = if is_loop { Some(number) } else { outer };
            self.push(Stop::Block { statements, targets: Vec::new(), next: 0 }, within);
            if is_loop {
                self.loops.push(Loop { stops: start..start, outer });
                component[1..].iter().for_each(|&block| graph.reached[block] = UNSEEN);
                self.arrange(graph, &graph.edges[first].clone(), within, stop_of)?;
                self.push(Stop::Latch(number), within);
                self.loops[number].stops.end = self.stops.len();
            }
        }
        Some(())
    }
}

impl Graph {
    /// The strongly connected components, last first, each led by the block that was reached first.
    /// The search keeps its own stack, since a function may have very many blocks.
    fn components(&mut self, entries: &[usize]) -> Vec<Vec<usize>> {
        let (mut components, mut open, mut roots) = (Vec::new(), Vec::new(), Vec::<usize>::new());
        let mut path: Vec<(Option<usize>, &[usize])> = vec![(None, entries)];
        while let Some((block, rest)) = path.last_mut() {
            if let Some((&next, later)) = rest.split_first() {
                *rest = later;
                match self.reached[next] {
                    UNSEEN => {
                        self.reached[next] = open.len();
                        roots.push(open.len());
                        open.push(next);
                        path.push((Some(next), &self.edges[next]));
                    }
                    earlier => roots.truncate(roots.partition_point(|&root| root <= earlier)),
                }
                continue;
            }
            if let Some(root) = roots.pop_if(|root| Some(open[*root]) == *block) {
                let component = open.split_off(root);
                component.iter().for_each(|&member| self.reached[member] = FINISHED);
                components.push(component);
            }
            path.pop();
        }
        components
    }
}
