//! The edits between the entries of two lock files.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{is_same_set, own_version};
use crate::contents::{Locked, Need};
use crate::edit::{Edit, Obstacle, PackageEdit};
use crate::ranges::{goes_up, is_range, rise};
use crate::versions::numbers;

/// The entries of one package on the old side.
#[derive(Default)]
struct Before<'a> {
    by_place: HashMap<&'a str, &'a Locked<'a>>,
    by_version: BTreeMap<(Vec<u64>, &'a str), &'a Locked<'a>>,
    is_kept: bool,
}

/// What is known of the whole file.
struct Known<'a> {
    names: HashSet<&'a str>,
    own_names: HashSet<&'a str>,
    /// The needs that name an address or an alias.
    odd_needs: HashSet<(&'a str, &'a str)>,
}

pub(super) fn compare(old: &[Locked<'_>], new: &[Locked<'_>]) -> Vec<Edit> {
    let mut before = HashMap::<_, Before<'_>>::new();
    for it in old {
        let group = before.entry((&*it.name, &*it.variant)).or_default();
        group.by_place.extend((!it.place.is_empty()).then_some((&*it.place, it)));
        group.by_version.insert((numbers(&it.version), &it.version), it);
    }
    let needs = || old.iter().flat_map(|it| &it.needs);
    let known = Known {
        names: old.iter().map(|it| &*it.name).chain(needs().map(|it| &*it.name)).collect(),
        own_names: new.iter().filter(|it| it.origin.is_none()).map(|it| &*it.name).collect(),
        odd_needs: needs()
            .filter(|it| !is_range(&it.range))
            .map(|it| (&*it.name, &*it.range))
            .collect(),
    };
    // The latter follow from an update, and are strange without one.
    let (mut edits, mut consequences) = (Vec::new(), Vec::new());
    for it in new {
        let Some(group) = before.get_mut(&(&*it.name, &*it.variant)) else {
            if it.brings_no_code { &mut consequences } else { &mut edits }.push(edit(
                None,
                Some(it),
                Some(Obstacle::New),
            ));
            continue;
        };
        group.is_kept = true;
        let mut not_above =
            group.by_version.range(..=(numbers(&it.version), &*it.version)).map(|(_, it)| it);
        let partner = group
            .by_place
            .get(&*it.place)
            .or(not_above.next_back())
            .or(group.by_version.values().next());
        let Some(&was) = partner else { continue };
        let is_same_version = was.version == it.version;
        let verdict = match &it.origin {
            origin if *origin != was.origin => Err(Obstacle::Source),
            _ if is_same_version && !is_same_set(&was.checksums, &it.checksums) => {
                Err(Obstacle::Checksum)
            }
            _ if is_same_version && was.addresses != it.addresses => Err(Obstacle::Source),
            _ if loses_a_checksum(was, it) => Err(Obstacle::Checksum),
            Some(_) if !is_same_version => rise(&was.version, &it.version),
            _ => Ok(()),
        };
        let verdict = verdict
            .and(if was.rest == it.rest { Ok(()) } else { Err(Obstacle::Settings) })
            .and_then(|()| known.check_needs(was, it, &mut edits));
        match (verdict, is_same_version) {
            (Err(obstacle), false) if it.brings_no_code => {
                consequences.push(edit(Some(was), Some(it), Some(obstacle)))
            }
            (Err(obstacle), _) => edits.push(edit(Some(was), Some(it), Some(obstacle))),
            (Ok(()), false) if it.origin.is_none() => {
                edits.push(own_version(&it.name, &was.version, &it.version))
            }
            (Ok(()), false) => edits.push(edit(Some(was), Some(it), None)),
            (Ok(()), true)
                if it.origin.is_some() && (was.place != it.place || was.needs != it.needs) =>
            {
                consequences.push(edit(Some(was), Some(it), Some(Obstacle::Dependencies)));
            }
            (Ok(()), true) => {}
        }
    }
    let places: HashSet<_> =
        new.iter().map(|it| (&it.name, &it.variant, &it.place, &it.version)).collect();
    let is_an_update = edits.iter().any(|it| matches!(it, Edit::Package(it) if it.installs));
    for it in
        old.iter().filter(|it| !places.contains(&(&it.name, &it.variant, &it.place, &it.version)))
    {
        let is_kept = before.get(&(&*it.name, &*it.variant)).is_some_and(|group| group.is_kept);
        // An update leaves entries behind. Whether one is still needed shows beside the manifest.
        if it.origin.is_some() || !is_kept {
            let may_go = is_an_update && it.origin.is_some();
            edits.push(edit(Some(it), None, (!may_go).then_some(Obstacle::Removed)));
        }
    }
    edits.extend(consequences.into_iter().filter(|_| !is_an_update));
    united(edits)
}

fn loses_a_checksum(was: &Locked<'_>, it: &Locked<'_>) -> bool {
    let has_one = |it: &Locked<'_>| it.checksums.iter().any(|sum| !sum.starts_with("none:"));
    has_one(was) && (!has_one(it) || it.checksums.iter().any(|sum| sum.starts_with("none:")))
}

impl Known<'_> {
    /// What an entry of the repository asks for is an edit of its own, which a manifest must repeat.
    fn check_needs(
        &self,
        was: &Locked<'_>,
        it: &Locked<'_>,
        edits: &mut Vec<Edit>,
    ) -> Result<(), Obstacle> {
        if was.needs == it.needs {
            return Ok(());
        }
        let mut ranges = HashMap::<_, Vec<&str>>::new();
        was.needs.iter().for_each(|need| {
            ranges.entry((&*need.name, &*need.when)).or_default().push(&need.range)
        });
        let (is_own, now) = (
            it.origin.is_none(),
            HashSet::<_>::from_iter(it.needs.iter().map(|need| (&*need.name, &*need.when))),
        );
        // What a release lists by groups is the same for ever. Features change the others.
        let is_fixed = is_own
            || was.version == it.version
                && was.needs.iter().any(|need| need.when == "dependencies");
        if is_fixed
            && (now.len() != ranges.len() || !now.iter().all(|key| ranges.contains_key(key)))
        {
            return Err(Obstacle::Dependencies);
        }
        for Need { name, when, range } in &it.needs {
            let before = ranges.get(&(&**name, &**when)).map_or(&[][..], Vec::as_slice);
            let from = before.iter().take(100).find(|from| {
                rise(from, range).is_ok()
                    || self.own_names.contains(&**name) && goes_up(from, range)
            });
            let is_fine = match from {
                _ if before.contains(&&**range) => continue,
                _ if !is_range(range) => !is_own && self.odd_needs.contains(&(&**name, &**range)),
                Some(from) => {
                    let asked = PackageEdit {
                        name: name.to_string(),
                        from: Some((*from).into()),
                        to: Some(range.to_string()),
                        is_locked: true,
                        ..PackageEdit::default()
                    };
                    edits.extend(
                        (is_own && !self.own_names.contains(&**name))
                            .then_some(Edit::Package(asked)),
                    );
                    true
                }
                // A new release may ask for any package that was there. It has an entry of its own.
                None => {
                    !is_own
                        && self.names.contains(&**name)
                        && (before.is_empty() || was.version != it.version)
                }
            };
            if !is_fine {
                return Err(Obstacle::Dependencies);
            }
            // Like an entry that is gone, it makes for a look at whether the file has all that it needs.
            edits.push(Edit::Package(PackageEdit {
                name: name.to_string(),
                ..PackageEdit::default()
            }));
        }
        Ok(())
    }
}

fn edit(was: Option<&Locked<'_>>, it: Option<&Locked<'_>>, obstacle: Option<Obstacle>) -> Edit {
    let latest = it.or(was);
    let name = latest.map_or("", |it| if it.name.is_empty() { &it.variant } else { &it.name });
    Edit::Package(PackageEdit {
        name: if name.is_empty() { "the project" } else { name }.into(),
        from: was.map(|it| it.version.to_string()),
        to: it.map(|it| it.version.to_string()),
        origin: latest.and_then(|it| it.origin.clone()).unwrap_or_default(),
        checksums: it.map(|it| it.checksums.clone()).unwrap_or_default(),
        installs: it.is_some_and(|it| it.origin.is_some()),
        is_locked: true,
        obstacle,
    })
}

/// One edit for a release that stands in several places, with the checksums of all.
fn united(edits: Vec<Edit>) -> Vec<Edit> {
    let (mut united, mut known) = (Vec::<Edit>::new(), HashMap::<_, usize>::new());
    for edit in edits {
        let Edit::Package(new) = &edit else {
            united.push(edit);
            continue;
        };
        let key = (
            new.name.clone(),
            new.from.clone(),
            new.to.clone(),
            new.origin.clone(),
            new.installs,
            new.obstacle.map(|it| it as u8),
        );
        let index = *known.entry(key).or_insert(united.len());
        match united.get_mut(index) {
            Some(Edit::Package(first)) => first.checksums.extend(new.checksums.iter().cloned()),
            _ => united.push(edit),
        }
    }
    united
}
