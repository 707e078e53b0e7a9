//! The passages that could explain a change, each with a score.
//!
//! Names are all there is to go by, so a score says both how much a passage would tell and how
//! likely it is about the same thing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::Changed;
use super::clues::{Clue, Quest};
use super::code::Code;
use super::outline::{Definition, Mention, Outline, Role, Usage};
use crate::line_set::LineSet;

/// The most places that one clue leads to.
const MAX_PLACES: usize = 6;
/// The most places of one name that are looked at in one file.
const MAX_PER_FILE: usize = 40;

pub(super) struct Passage {
    /// The index of its file.
    pub(super) file: usize,
    pub(super) lines: LineSet,
    pub(super) score: f64,
}

/// The parsed files: first the changed ones, then the others.
pub(super) struct Library<'a> {
    pub(super) files: Vec<&'a Code>,
    pub(super) spread: &'a BTreeMap<String, usize>,
    /// For each name, the files that define or mention it.
    holders: BTreeMap<&'a str, Vec<(usize, &'a Outline)>>,
}

impl<'a> Library<'a> {
    pub(super) fn new(
        changed: &'a [Changed],
        others: &'a [Code],
        spread: &'a BTreeMap<String, usize>,
    ) -> Self {
        let files = Vec::from_iter(changed.iter().map(|it| &it.code).chain(others));
        let names = changed.iter().flat_map(|it| &it.clues).map(|clue| &*clue.name);
        let mut holders = BTreeMap::from_iter(names.map(|name| (name, Vec::new())));
        for (index, file) in files.iter().enumerate() {
            let is_gone = changed.get(index).is_some_and(|it| it.is_deleted);
            if is_gone {
                continue;
            }
            let Some(outline) = file.outline() else { continue };
            for name in outline.names() {
                holders.entry(name).and_modify(|files| files.push((index, outline)));
            }
        }
        Self { files, spread, holders }
    }

    /// The passages that the clues of `origin` lead to.
    pub(super) fn follow(&self, origin: &Changed) -> Vec<Passage> {
        let ancestors = self.ancestors(&origin.code);
        let mut passages = Vec::new();
        for clue in &origin.clues {
            let lookup = Lookup { library: self, origin, clue, ancestors: &ancestors };
            match clue.quest {
                Quest::Definition(_) | Quest::Namesakes => lookup.definitions(&mut passages),
                _ => lookup.mentions(&mut passages),
            }
        }
        passages
    }

    /// The names of the types that those in `heir` inherit from, over several levels.
    fn ancestors(&self, heir: &'a Code) -> BTreeSet<&'a str> {
        let supertypes = |file: &'a Code| {
            file.outline().into_iter().flat_map(|it| &it.supertypes).map(String::as_str).take(32)
        };
        let mut names = BTreeSet::from_iter(supertypes(heir));
        for _ in 0..4 {
            let declares_one = |file: &&Code| {
                let is_type = |name, outline: &Outline| {
                    outline.definitions_of(name).take(4).any(|it| it.role == Role::Type)
                };
                file.outline().is_some_and(|it| names.iter().take(64).any(|name| is_type(name, it)))
            };
            let files = Vec::from_iter(self.files.iter().copied().filter(declares_one));
            names.extend(files.into_iter().flat_map(supertypes));
        }
        names
    }
}

/// One clue on its way through the library.
struct Lookup<'a> {
    library: &'a Library<'a>,
    origin: &'a Changed,
    clue: &'a Clue,
    ancestors: &'a BTreeSet<&'a str>,
}

impl<'a> Lookup<'a> {
    fn holders(&self) -> impl Iterator<Item = (usize, &'a Code, &'a Outline)> {
        let holders = self.library.holders.get(&*self.clue.name).into_iter().flatten();
        let files = holders.map(|&(index, outline)| (index, self.library.files[index], outline));
        files.filter(|(_, file, _)| file.language.family == self.origin.code.language.family)
    }

    /// Near 1 for a name that few files hold.
    fn rarity(&self) -> f64 {
        let spread = self.library.spread.get(&self.clue.name).copied().unwrap_or(100);
        1.0 / (1.0 + spread as f64 / 12.0).sqrt()
    }

    /// `reach`, made better by a name that is too rare and long for a coincidence.
    fn likelihood(&self, reach: f64) -> f64 {
        let distinct = self.rarity() * (self.clue.name.len() as f64 / 12.0).min(1.0);
        reach.max(0.7 * distinct) * (0.6 + 0.4 * self.rarity())
    }

    fn definitions(&self, passages: &mut Vec<Passage>) {
        let mut places = Vec::new();
        for (index, file, outline) in self.holders() {
            let definitions = outline.definitions_of(&self.clue.name).take(MAX_PER_FILE);
            let definitions = definitions.filter(|it| !it.is_local && it.role != Role::Extension);
            for (nth, definition) in definitions.enumerate() {
                let fit = self.fit_of_definition(file, outline.owner(definition), definition);
                // The first of several overloads or assignments stands for the others.
                let fit = fit * self.origin.interest_in(file) / (1.0 + 0.2 * nth as f64);
                places.push((fit, (index, definition)));
            }
        }
        let mut places = best(places);
        let top = places.first().map_or(1.0, |(fit, _)| *fit);
        // Beside a much likelier one, a namesake would only mislead.
        places.retain(|(fit, _)| *fit >= 0.6 * top);
        let rivals: f64 = places.iter().map(|(fit, _)| (fit / top).powi(2)).sum();
        for (fit, (file, definition)) in places {
            let score = self.clue.weight * fit * (fit / top) / rivals.powf(0.35);
            let code = self.library.files[file];
            let (head, whole) =
                (excerpt(code, definition, 6, 12), excerpt(code, definition, 20, 40));
            passages.push(Passage { file, lines: head, score });
            passages.push(Passage { file, lines: whole, score: 0.6 * score });
        }
    }

    fn fit_of_definition(&self, file: &Code, owner: Option<&str>, definition: &Definition) -> f64 {
        let origin = &self.origin.code;
        let holder = self.clue.holder.as_deref();
        let is_here = file.path == origin.path;
        let is_inherited = owner.is_some_and(|owner| self.ancestors.contains(owner));
        let reach = origin.reach(file, owner);
        if self.clue.quest == Quest::Namesakes {
            let is_heir = file.outline().zip(holder).is_some_and(|(outline, holder)| {
                outline.supertypes.iter().take(32).any(|it| it == holder)
            });
            let has_overloads = || {
                file.outline()
                    .is_some_and(|it| it.definitions_of(&definition.name).nth(1).is_some())
            };
            let is_related =
                is_inherited || is_heir || (is_here && owner == holder && has_overloads());
            return if is_related && definition.role == Role::Function { 1.0 } else { 0.0 };
        }
        let is_imported = origin.outline().is_some_and(|it| it.imports(&definition.name));
        let reach = match holder {
            None | Some("self" | "this" | "Self" | "super" | "base" | "cls") if is_inherited => {
                0.95
            }
            None if is_imported && !is_here => reach.max(0.6),
            // A member of a foreign type cannot be named without a receiver.
            None if !is_here && owner.is_some_and(|owner| owner != definition.name) => 0.1,
            None | Some("self" | "this" | "Self" | "cls") => reach,
            Some(holder) if names_alike(holder, owner.unwrap_or(&file.module)) => reach.max(0.9),
            // The name of another type, most likely one from a library.
            Some(holder) if holder.starts_with(char::is_uppercase) && owner.is_some() => {
                0.3 * reach
            }
            Some(_) => 0.8 * reach,
        };
        let role = match (self.clue.quest, definition.role) {
            (_, Role::Type) => 0.65,
            (Quest::Definition(Usage::Call), Role::Value) => 0.5,
            (Quest::Definition(Usage::Read), Role::Function) => 0.6,
            _ => 1.0,
        };
        role * self.likelihood(reach)
    }

    fn mentions(&self, passages: &mut Vec<Passage>) {
        let mut places = Vec::new();
        for (index, file, outline) in self.holders() {
            let reach = match self.clue.quest {
                Quest::Users(_) => file.reach(&self.origin.code, self.clue.holder.as_deref()),
                Quest::State if self.is_home_of_state(file, outline) => 0.9,
                _ => self.origin.code.reach(file, None),
            };
            let likelihood = self.likelihood(reach) * self.origin.interest_in(file);
            let is_here = file.path == self.origin.code.path;
            for mention in outline.mentions_of(&self.clue.name).take(MAX_PER_FILE) {
                let is_in_diff = is_here && self.origin.added.contains(mention.line);
                if !is_in_diff && outline.local(mention).is_none() {
                    let place = if outline.tests.contains(mention.line) { 0.3 } else { 1.0 };
                    let fit = likelihood * place * self.fit_of_mention(mention, is_here);
                    places.push((fit, (index, outline, mention)));
                }
            }
        }
        // Of a great many users, no few are telling.
        let crowd = (1.0 + places.len() as f64 / 10.0).powf(0.25);
        for (nth, (fit, (file, outline, mention))) in best(places).into_iter().enumerate() {
            let score = self.clue.weight * fit / crowd / (1.0 + 0.25 * nth as f64);
            let function = outline
                .outwards(mention.parent)
                .find(|it| it.role == Role::Function && !it.name.is_empty());
            for (margin, share) in [(2, 1.0), (6, 0.6)] {
                let near =
                    mention.line.saturating_sub(margin)..=mention.line.saturating_add(margin);
                let lines = match function {
                    Some(it) if it.lines.end() - it.lines.start() < 3 * margin => {
                        LineSet::from_iter([it.lines.clone()])
                    }
                    Some(it) => {
                        [it.signature.clone(), within(near, &it.lines)].into_iter().collect()
                    }
                    None => LineSet::from_iter([near]),
                };
                passages.push(Passage { file, lines, score: share * score });
            }
        }
    }

    /// Whether `file` declares the field, and is named like the variable that has it.
    fn is_home_of_state(&self, file: &Code, outline: &Outline) -> bool {
        let holder = self.clue.holder.as_deref();
        outline.defines(&self.clue.name) && holder.is_some_and(|it| names_alike(it, &file.module))
    }

    fn fit_of_mention(&self, mention: &Mention, is_here: bool) -> f64 {
        let receiver = mention.receiver.as_deref();
        let is_foreign_type =
            receiver.zip(self.clue.holder.as_deref()).is_some_and(|(it, owner)| {
                it.starts_with(char::is_uppercase) && it != "Self" && !names_alike(it, owner)
            });
        match (self.clue.quest, mention.usage) {
            (Quest::String, Usage::String) => 1.0,
            (Quest::String, _) | (_, Usage::String) => 0.0,
            (Quest::Users(_), _) if is_foreign_type => 0.2,
            (Quest::Users(Role::Function), Usage::Call) => 1.0,
            (Quest::Users(Role::Function), _) | (Quest::Users(Role::Value), Usage::Call) => 0.5,
            (Quest::Users(_), _) => 0.9,
            (_, Usage::Call) => 0.0,
            _ if !is_here && receiver.is_none() => 0.2,
            // Where state comes from says more than where else it goes.
            (_, Usage::Write) => 1.5,
            _ if is_here => 0.8,
            _ => 0.5,
        }
    }
}

fn best<T>(mut places: Vec<(f64, T)>) -> Vec<(f64, T)> {
    places.retain(|(fit, _)| *fit > 0.0);
    places.sort_by(|a, b| b.0.total_cmp(&a.0));
    places.truncate(MAX_PLACES);
    places
}

/// Whether a variable or module `holder` is named after `owner`, as `factory` after `AdapterFactory`.
fn names_alike(holder: &str, owner: &str) -> bool {
    let plain = |name: &str| name.to_lowercase().replace('_', "");
    let (holder, owner) = (plain(holder), plain(owner));
    holder.len().min(owner.len()) > 2
        && (owner.starts_with(&holder) || owner.ends_with(&holder) || holder.ends_with(&owner))
}

/// The head of a definition: so many lines of its comment and of its code at most.
fn excerpt(file: &Code, definition: &Definition, comment: u32, code: u32) -> LineSet {
    let first = |lines: RangeInclusive<u32>, count: u32| {
        *lines.start()..=(*lines.end()).min(lines.start().saturating_add(count - 1))
    };
    let is_long = definition.lines.end() - definition.lines.start() >= code;
    let code = if is_long && definition.role == Role::Type { code / 3 } else { code };
    let preamble = file.preamble(*definition.lines.start());
    let parts = [first(definition.lines.clone(), code), definition.signature.clone()];
    parts.into_iter().chain([first(preamble, comment)]).collect()
}

pub(super) fn within(
    lines: RangeInclusive<u32>,
    bounds: &RangeInclusive<u32>,
) -> RangeInclusive<u32> {
    *lines.start().max(bounds.start())..=*lines.end().min(bounds.end())
}
