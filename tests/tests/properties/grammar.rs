//! Grows plans from a weighted grammar, and shrinks them.
//!
//! ```text
//! statement (nested):      a symbol, and its family: the deeper a family nests, the likelier it is to stop
//!   3 | pass ;; n += 1     two rules, each of weight 3; a symbol's first rule is its simplest
//!   2 loop !def | break    a rule for places that have the flag `loop` and lack `def`
//!   1 | for x in $list:    `$list` is a symbol
//!     .     $block+loop    the rule's next line; this block gets the flag `loop`
//! ```
//!
//! `$#` is a number that is unique to one use of a rule. `$@` names a call: `"once 7"`, or `"many 7"` in a loop or a
//! function. `∅` is nothing. A later file adds rules to the symbols of an earlier one, or replaces them after the
//! word `new`, as in `new plan:`.

use std::collections::HashMap;

use crate::dice::Dice;

/// How deeply a family can nest.
const DEPTH: usize = 3;

#[derive(Default)]
pub struct Grammar(HashMap<String, Symbol>);

#[derive(Default)]
struct Symbol {
    family: Option<String>,
    rules: Vec<Rule>,
}

struct Rule {
    weight: usize,
    guards: Vec<String>,
    pieces: Vec<Piece>,
}

enum Piece {
    Text(String),
    Number,
    Site,
    Hole { symbol: String, flags: Vec<String> },
}

/// How a plan was derived.
#[derive(Clone)]
pub struct Tree<'a> {
    symbol: &'a str,
    rule: &'a Rule,
    children: Vec<Self>,
}

impl Grammar {
    pub fn read(names: &[&str]) -> Self {
        let mut grammar = Self::default();
        names.iter().for_each(|name| grammar.add(&crate::property::file(&format!("grammars/{name}.txt"))));
        grammar
    }

    fn add(&mut self, text: &str) {
        let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
        while let Some(header) = lines.next() {
            let words = header.split([' ', '(', ')', ':']).filter(|word| !word.is_empty()).map(String::from);
            let mut words = words.peekable();
            let is_new = words.next_if_eq("new").is_some();
            let symbol = self.0.entry(words.next().unwrap()).or_default();
            if is_new {
                symbol.rules.clear();
            }
            symbol.family = symbol.family.take().or(words.next());
            while let Some(line) = lines.next_if(|line| line.starts_with(' ')) {
                let (head, body) = line.split_once("| ").unwrap_or_else(|| panic!("not a rule: {line}"));
                let mut body = body.to_owned();
                while let Some(more) = lines.next_if(|line| line.starts_with("    . ")) {
                    body = body + "\n" + more.trim_start_matches("    .").strip_prefix(' ').unwrap();
                }
                let mut head = head.split_whitespace();
                let weight = head.next().unwrap().parse().unwrap();
                let guards: Vec<_> = head.map(String::from).collect();
                let rule =
                    |text: &str| Rule { weight, guards: guards.clone(), pieces: pieces(&text.replace('∅', "")) };
                symbol.rules.extend(body.split(" ;; ").map(rule));
            }
        }
    }

    fn symbol(&self, name: &str) -> &Symbol {
        self.0.get(name).unwrap_or_else(|| panic!("no symbol is named {name}"))
    }

    pub fn plan(&self, dice: &mut Dice) -> Tree<'_> {
        self.grow("plan", &[], &[], dice)
    }

    /// `nesting` has a family once for each of its levels above.
    fn grow<'a>(&'a self, name: &'a str, flags: &[&'a str], nesting: &[&'a str], dice: &mut Dice) -> Tree<'a> {
        let Symbol { family, rules } = self.symbol(name);
        let nests = |rule: &Rule| family.is_some() && rule.holes().any(|(hole, _)| self.symbol(hole).family == *family);
        let mut rules: Vec<_> = rules.iter().filter(|rule| rule.fits(flags)).collect();
        let mut nesting = nesting.to_vec();
        if let Some(family) = family.as_deref().filter(|_| !rules.iter().all(|rule| nests(rule))) {
            if dice.below(DEPTH) < nesting.iter().filter(|above| **above == family).count() {
                rules.retain(|rule| !nests(rule));
            }
            nesting.push(family);
        }
        let mut left = dice.below(rules.iter().map(|rule| rule.weight).sum());
        let spent = |rule: &&Rule| left.checked_sub(rule.weight).map(|rest| left = rest).is_none();
        let rule = rules.into_iter().find(spent).unwrap();
        let children = rule.holes().map(|(hole, more)| self.grow(hole, &with(flags, more), &nesting, dice)).collect();
        Tree { symbol: name, rule, children }
    }

    fn simplest<'a>(&'a self, symbol: &'a str) -> Tree<'a> {
        let rule = &self.symbol(symbol).rules[0];
        Tree { symbol, rule, children: rule.holes().map(|(hole, _)| self.simplest(hole)).collect() }
    }

    /// The source of a plan that still `fails`, and from which no one part or line can be taken.
    pub fn shrink<'a>(&'a self, mut tree: Tree<'a>, mut fails: impl FnMut(&str) -> bool) -> String {
        let mut position = 0;
        while let Some(node) = tree.nodes().get(position).copied() {
            let inner = node.nodes().into_iter().skip(1).filter(|inner| inner.symbol == node.symbol).cloned();
            let parts = [self.simplest(node.symbol)].into_iter().chain(inner);
            let length = tree.source().len();
            let mut smaller = parts.map(|part| tree.replaced(node, &part));
            match smaller.find(|smaller| smaller.source().len() < length && fails(&smaller.source())) {
                Some(smaller) => tree = smaller,
                None => position += 1,
            }
        }
        let source = tree.source();
        let mut lines: Vec<_> = source.lines().collect();
        for position in (0..lines.len()).rev() {
            let line = lines.remove(position);
            if !fails(&lines.join("\n")) {
                lines.insert(position, line);
            }
        }
        lines.join("\n")
    }
}

impl Rule {
    fn holes(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Hole { symbol, flags } => Some((symbol.as_str(), flags.as_slice())),
            _ => None,
        })
    }

    fn fits(&self, flags: &[&str]) -> bool {
        self.guards.iter().all(|guard| flags.contains(&guard.trim_start_matches('!')) != guard.starts_with('!'))
    }
}

impl Tree<'_> {
    pub fn source(&self) -> String {
        self.render(&[], &mut 0)
    }

    fn render(&self, flags: &[&str], count: &mut usize) -> String {
        *count += 1;
        let (number, mut children, mut source) = (*count, self.children.iter(), String::new());
        for piece in &self.rule.pieces {
            source += &match piece {
                Piece::Text(text) => text.clone(),
                Piece::Number => number.to_string(),
                Piece::Site if flags.contains(&"loop") || flags.contains(&"def") => format!("\"many {number}\""),
                Piece::Site => format!("\"once {number}\""),
                Piece::Hole { flags: more, .. } => {
                    let indent = source.rsplit('\n').next().unwrap().chars().take_while(|c| *c == ' ');
                    let line_end: String = ['\n'].into_iter().chain(indent).collect();
                    children.next().unwrap().render(&with(flags, more), count).replace('\n', &line_end)
                }
            };
        }
        source
    }

    /// This node and all below it, parents first.
    fn nodes(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::nodes)).collect()
    }

    fn replaced(&self, old: &Self, new: &Self) -> Self {
        if std::ptr::eq(self, old) {
            return new.clone();
        }
        Self { children: self.children.iter().map(|child| child.replaced(old, new)).collect(), ..*self }
    }
}

fn with<'a>(flags: &[&'a str], more: &'a [String]) -> Vec<&'a str> {
    flags.iter().copied().chain(more.iter().map(String::as_str)).collect()
}

fn pieces(text: &str) -> Vec<Piece> {
    let mut parts = text.split('$');
    let mut pieces = vec![Piece::Text(parts.next().unwrap().into())];
    for part in parts {
        let end = part.find(|c: char| !c.is_ascii_lowercase() && !"_+".contains(c)).unwrap_or(part.len());
        let (name, rest) = part.split_at(end.max(1));
        let mut words = name.split('+').map(String::from);
        let piece = match name {
            "#" => Piece::Number,
            "@" => Piece::Site,
            _ => Piece::Hole { symbol: words.next().unwrap(), flags: words.collect() },
        };
        pieces.extend([piece, Piece::Text(rest.into())]);
    }
    pieces
}
