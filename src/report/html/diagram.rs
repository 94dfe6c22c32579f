//! Small graphs as SVG, with the nodes on an ellipse.

use std::f64::consts::{PI, TAU};
use std::fmt;
use std::ops::{Add, Mul, Sub};

use askama::Template;
use unicode_width::UnicodeWidthStr;

/// A larger graph is a tangle, and is left to its table.
const MAX_NODES: usize = 16;
const CHARACTER_WIDTH: f64 = 7.9;
const LINE_HEIGHT: f64 = 16.0;
const LOOP_REACH: f64 = 52.0;

pub struct Link {
    pub ends: (usize, usize),
    pub lines: Vec<String>,
    pub class: &'static str,
}

#[derive(Template)]
#[template(path = "diagram.html")]
pub struct Diagram {
    corner: Point,
    size: Point,
    is_directed: bool,
    nodes: Vec<TextBox>,
    edges: Vec<Edge>,
}

struct Edge {
    path: String,
    label: TextBox,
    class: &'static str,
}

/// Lines of text in a box.
struct TextBox {
    centre: Point,
    /// Half of its width and height.
    half_size: Point,
    lines: Vec<String>,
}

#[derive(Clone, Copy)]
struct Point(f64, f64);

impl Diagram {
    pub fn undirected(names: Vec<String>, links: Vec<Link>) -> Option<Diagram> {
        Diagram::arrange(names, links, false)
    }

    pub fn directed(names: Vec<String>, links: Vec<Link>) -> Option<Diagram> {
        Diagram::arrange(names, links, true)
    }

    fn arrange(names: Vec<String>, links: Vec<Link>, is_directed: bool) -> Option<Diagram> {
        if !(1..=MAX_NODES).contains(&names.len()) {
            return None;
        }
        let mut nodes: Vec<_> =
            names.into_iter().map(|name| TextBox::new(vec![name], 12.0)).collect();
        let labels: Vec<_> =
            links.iter().map(|link| TextBox::new(link.lines.clone(), 4.0)).collect();
        let widest = |boxes: &[TextBox]| boxes.iter().map(|it| it.half_size.0).fold(0.0, f64::max);
        let count = nodes.len() as f64;
        let chord = 2.0 * (PI / count.max(2.0)).sin();
        let across = 2.0 * (widest(&nodes) + widest(&labels)) + 70.0;
        let radii = Point(across, if is_directed { 170.0 } else { 110.0 }) * (1.0 / chord);
        let outward = |node: usize| {
            let angle = if count == 1.0 { -PI / 2.0 } else { PI + TAU * node as f64 / count };
            Point(angle.cos(), angle.sin())
        };
        for (at, node) in nodes.iter_mut().enumerate() {
            node.centre = Point(outward(at).0 * radii.0, outward(at).1 * radii.1);
        }
        let edge = |(link, label): (&Link, TextBox)| {
            let (from, to) = link.ends;
            let has_twin = is_directed && links.iter().any(|other| other.ends == (to, from));
            let (path, centre) = match from == to {
                true => circle_back(&nodes[from], outward(from), &label),
                false => connect(&nodes[from], &nodes[to], has_twin.then_some(&label)),
            };
            Edge { path, label: TextBox { centre, ..label }, class: link.class }
        };
        let edges: Vec<_> = links.iter().zip(labels).map(edge).collect();

        let boxes = || nodes.iter().chain(edges.iter().map(|edge| &edge.label));
        let margin = Point(16.0, 16.0);
        let least = |a: Point, b: Point| Point(a.0.min(b.0), a.1.min(b.1));
        let most = |a: Point, b: Point| Point(a.0.max(b.0), a.1.max(b.1));
        let corner = boxes().map(TextBox::corner).reduce(least)? - margin;
        let size = boxes().map(|it| it.centre + it.half_size).reduce(most)? + margin - corner;
        Some(Diagram { corner, size, is_directed, nodes, edges })
    }
}

/// A path between two nodes, and the place of its label. With a label to clear, it bends aside.
fn connect(from: &TextBox, to: &TextBox, to_clear: Option<&TextBox>) -> (String, Point) {
    let along = to.centre - from.centre;
    let aside = along.unit().turned();
    let bend = to_clear.map_or(0.0, |label| 2.0 * (label.extent(aside) + 8.0));
    let control = from.centre + along * 0.5 + aside * bend;
    let (start, end) = (from.rim(control - from.centre), to.rim(control - to.centre));
    // Off the middle, where the diagonals of the ellipse meet.
    let share = if to_clear.is_some() { 0.5 } else { 0.42 };
    let between = |a: Point, b: Point| a + (b - a) * share;
    (format!("M{start} Q{control} {end}"), between(between(start, control), between(control, end)))
}

fn circle_back(node: &TextBox, outward: Point, label: &TextBox) -> (String, Point) {
    let (foot, aside) = (node.rim(outward), outward.turned());
    let (start, end) = (foot + aside * 7.0, foot - aside * 7.0);
    let (start, end) = (node.rim(start - node.centre), node.rim(end - node.centre));
    let top = foot + outward * LOOP_REACH;
    let path = format!("M{start} C{} {} {end}", top + aside * 32.0, top - aside * 32.0);
    (path, foot + outward * (0.7 * LOOP_REACH) + (label.rim(outward) - label.centre))
}

impl TextBox {
    fn new(lines: Vec<String>, padding: f64) -> TextBox {
        let columns = lines.iter().map(|line| line.width()).max().unwrap_or(0) as f64;
        let text = Point(columns * CHARACTER_WIDTH, lines.len() as f64 * LINE_HEIGHT);
        let half_size = text * 0.5 + Point(padding + 2.0, padding * 0.6);
        TextBox { centre: Point(0.0, 0.0), half_size, lines }
    }

    fn corner(&self) -> Point {
        self.centre - self.half_size
    }

    fn size(&self) -> Point {
        self.half_size * 2.0
    }

    /// Each line with its middle.
    fn placed_lines(&self) -> impl Iterator<Item = (Point, &String)> {
        let first = (1.0 - self.lines.len() as f64) / 2.0;
        let middle = move |at: usize| self.centre + Point(0.0, first + at as f64) * LINE_HEIGHT;
        self.lines.iter().enumerate().map(move |(at, line)| (middle(at), line))
    }

    /// Where a ray from the centre leaves the box.
    fn rim(&self, ray: Point) -> Point {
        self.centre + ray * (self.half_size.0 / ray.0.abs()).min(self.half_size.1 / ray.1.abs())
    }

    /// How far the box reaches along a unit vector.
    fn extent(&self, unit: Point) -> f64 {
        self.half_size.0 * unit.0.abs() + self.half_size.1 * unit.1.abs()
    }
}

impl Point {
    fn unit(self) -> Point {
        self * (1.0 / self.0.hypot(self.1))
    }

    fn turned(self) -> Point {
        Point(self.1, -self.0)
    }

    fn x(self) -> i64 {
        self.0.round() as i64
    }

    fn y(self) -> i64 {
        self.1.round() as i64
    }
}

impl fmt::Display for Point {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.x(), self.y())
    }
}

impl Add for Point {
    type Output = Point;
    fn add(self, other: Point) -> Point {
        Point(self.0 + other.0, self.1 + other.1)
    }
}

impl Sub for Point {
    type Output = Point;
    fn sub(self, other: Point) -> Point {
        Point(self.0 - other.0, self.1 - other.1)
    }
}

impl Mul<f64> for Point {
    type Output = Point;
    fn mul(self, factor: f64) -> Point {
        Point(self.0 * factor, self.1 * factor)
    }
}
