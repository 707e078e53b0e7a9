//! Circles between the modules of one crate.
//!
//! Siblings, each with its descendants, must form no circle. The items of the root file count as
//! one more top-level module. A name belongs to the module that defines it, whoever re-exports it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::source::{TEST_ONLY, without};

type Segments = Vec<String>;

/// For each module, the siblings that it uses, and one place where it does.
type Graph = BTreeMap<String, BTreeMap<String, String>>;

/// The keywords that define a name.
const ITEMS: [&str; 7] = ["const", "enum", "fn", "static", "struct", "trait", "type"];

/// Globs may import each other, so following imports needs an end.
const MAX_IMPORT_DEPTH: usize = 8;

#[derive(Default)]
struct Module {
    defined: BTreeSet<String>,
    /// The name that a `use` binds, or `*`, with the path that it stands for.
    imports: Vec<(String, Segments)>,
    /// Each path in the code, with its `file:line`.
    references: Vec<(Segments, String)>,
}

struct Crate<'a> {
    read: &'a dyn Fn(&Path) -> String,
    modules: BTreeMap<Segments, Module>,
}

/// The shortest circle through each edge that lies on one, as a line for each of its edges.
pub(super) fn find(entry: &Path, read: &dyn Fn(&Path) -> String) -> Vec<String> {
    let mut tree = Crate { read, modules: BTreeMap::new() };
    tree.scan(read(entry).parse().unwrap(), &[], true, entry, entry.parent().unwrap());
    let graph = tree.graph();
    let (mut circles, mut shown) = (Vec::new(), BTreeSet::new());
    for (from, to) in graph.iter().flat_map(|(from, uses)| uses.keys().map(move |to| (from, to))) {
        if !shown.contains(&(from, to))
            && let Some(circle) = shortest_circle(&graph, from, to)
        {
            let edges = circle.windows(2).map(|pair| (pair[0], pair[1]));
            shown.extend(edges.clone());
            circles.push(edges.map(|(a, b)| format!("{a} -> {b} at {}\n", graph[a][b])).collect());
        }
    }
    circles
}

fn shortest_circle<'a>(graph: &'a Graph, a: &'a String, b: &'a String) -> Option<Vec<&'a String>> {
    let (mut paths, mut seen) = (VecDeque::from([vec![a, b]]), BTreeSet::new());
    while let Some(path) = paths.pop_front() {
        let last = *path.last()?;
        if last == a {
            return Some(path);
        }
        let next = graph.get(last).into_iter().flat_map(BTreeMap::keys);
        paths.extend(next.filter(|it| seen.insert(*it)).map(|it| [&path[..], &[it]].concat()));
    }
    None
}

impl Crate<'_> {
    /// Reads tokens and no syntax tree, so that it also sees the arguments of macros.
    fn scan(&mut self, code: TokenStream, path: &[String], is_top: bool, file: &Path, src: &Path) {
        let tokens = without(&[TEST_ONLY], code);
        let text = |at: usize| match tokens.get(at) {
            Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis => "(".into(),
            Some(TokenTree::Group(_)) | None => String::new(),
            Some(other) => other.to_string(),
        };
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let before = |steps| text(usize::wrapping_sub(at, steps));
            let (word, previous) = (text(at), before(1));
            let place = || format!("{}:{}", file.display(), token.span().start().line);
            let module = self.modules.entry(path.to_vec()).or_default();
            match token {
                TokenTree::Group(_) if previous == "pub" && word == "(" => {}
                TokenTree::Group(group) => self.scan(group.stream(), path, false, file, src),
                TokenTree::Ident(_) if previous == "mod" => {
                    let child = [path, &[word]].concat();
                    at += 1;
                    if let Some(TokenTree::Group(body)) = tokens.get(at) {
                        self.scan(body.stream(), &child, true, file, src);
                    } else {
                        let file = src.join(child.join("/")).with_extension("rs");
                        self.scan((self.read)(&file).parse().unwrap(), &child, true, &file, src);
                    }
                }
                TokenTree::Ident(_) if word == "use" && text(at + 1) != "<" => {
                    let end = (at..tokens.len()).find(|it| text(*it) == ";").unwrap_or(at + 1);
                    let is_reexport = previous == "pub" || previous == "(" && before(2) == "pub";
                    for (name, target) in use_tree(&tokens[at + 1..end], &[]) {
                        if !is_reexport && name != "*" {
                            module.references.push((target.clone(), place()));
                        }
                        module.imports.push((name, target));
                    }
                    at = end;
                }
                TokenTree::Ident(_) if ITEMS.contains(&&*previous) && before(2) != "'" => {
                    module.defined.extend(is_top.then_some(word));
                }
                TokenTree::Ident(_) if previous != "." && previous != "$" => {
                    let is_item = word.starts_with(char::is_uppercase) || text(at + 1) == "(";
                    let mut target = vec![word];
                    while text(at + 1) == ":" && text(at + 2) == ":" {
                        at += 3;
                        target.push(text(at));
                    }
                    if is_item || target.len() > 1 {
                        module.references.push((target, place()));
                    }
                }
                _ => {}
            }
            at += 1;
        }
        self.modules.entry(path.to_vec()).or_default();
    }

    /// The module that `path` names as seen from `from`, or that defines the item that it names.
    fn resolve(&self, from: &[String], path: &[String], depth: usize) -> Option<Segments> {
        let Some((name, rest)) = path.split_first() else { return Some(from.to_vec()) };
        let (module, child) = (&self.modules[from], [from, &path[..1]].concat());
        let is_child = self.modules.contains_key(&child);
        let imported = || {
            let named = module.imports.iter().filter(|(bound, _)| bound == name);
            let globs = module.imports.iter().filter(|(bound, _)| bound == "*");
            let named = named.map(|(_, target)| [target, rest].concat());
            let mut paths = named.chain(globs.map(|(_, target)| [target, path].concat()));
            paths.find_map(|it| self.resolve(from, &it, depth.checked_sub(1)?))
        };
        match name.as_str() {
            "crate" => self.resolve(&[], rest, depth),
            "super" => self.resolve(from.split_last()?.1, rest, depth),
            "self" => self.resolve(from, rest, depth),
            _ if is_child && !rest.is_empty() => self.resolve(&child, rest, depth),
            _ if module.defined.contains(name) => Some(from.to_vec()),
            _ => imported().or(is_child.then_some(child)),
        }
    }

    fn graph(&self) -> Graph {
        let mut graph = Graph::new();
        for (from, module) in &self.modules {
            for (path, place) in &module.references {
                let Some(to) = self.resolve(from, path, MAX_IMPORT_DEPTH) else { continue };
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                let sibling = |path: &[String]| match path.get(..=shared) {
                    None if shared == 0 => Some("crate".to_owned()),
                    prefix => prefix.map(|it| it.join("::")),
                };
                if let (Some(from), Some(to)) = (sibling(from), sibling(&to))
                    && from != to
                {
                    let place = || format!("{place} ({})", path.join("::"));
                    graph.entry(from).or_default().entry(to).or_insert_with(place);
                }
            }
        }
        graph
    }
}

/// Each name that a `use` binds, with its path.
fn use_tree(tokens: &[TokenTree], prefix: &[String]) -> Vec<(String, Segments)> {
    let branches = tokens.split(|it| it.to_string() == ",").filter(|it| !it.is_empty());
    let leaves = |branch: &[TokenTree]| {
        let mut path = prefix.to_vec();
        for token in branch {
            match (token, token.to_string().as_str()) {
                (TokenTree::Group(it), _) => return use_tree(&Vec::from_iter(it.stream()), &path),
                (_, "*" | "as") => return vec![(branch[branch.len() - 1].to_string(), path)],
                (_, ":") => {}
                (_, "self") if !path.is_empty() => {}
                (_, name) => path.push(name.to_owned()),
            }
        }
        vec![(path[path.len() - 1].clone(), path)]
    };
    branches.flat_map(leaves).collect()
}

#[test]
fn a_circle_is_found_through_re_exports_and_at_any_level_but_not_in_tests_or_comments() {
    let circles = |rest: &str| {
        let lib = format!("mod a;\npub use a::A; pub use b::*; struct Root;\n{rest}");
        let read = |file: &Path| match file.to_str() {
            Some("a.rs") => "use crate::{B as Bee, Root}; pub struct A;".to_owned(),
            _ => lib.clone(),
        };
        find(Path::new("lib.rs"), &read)
    };
    let dag = "mod b { #[cfg(test)] use crate::A; /** [`crate::A`] */ pub struct B; }";
    assert_eq!(circles(dag), [""; 0]);
    assert_eq!(
        circles("mod b { pub struct B(super::A); }"),
        ["a -> b at a.rs:1 (crate::B)\nb -> a at lib.rs:3 (super::A)\n"]
    );
    assert_eq!(
        circles("fn f(_: A) {}"),
        ["a -> crate at a.rs:1 (crate::Root)\ncrate -> a at lib.rs:3 (A)\n"]
    );
    let nested = "mod b { mod x { use super::y; fn f() {} } mod y { g!(super::x::f()); } }";
    assert!(circles(nested)[0].starts_with("b::x -> b::y"));
}
