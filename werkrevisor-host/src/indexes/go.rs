//! A proxy of Go modules, and the database of their checksums.

use werkrevisor_core::internal::releases::{Query, Release};
use werkrevisor_manifests::versions::numbers;

use super::site::{Failure, Site, optional};
use super::{Releases, each};

pub(super) async fn releases(proxy: &Site, public_sums: &Site, query: &Query) -> Releases {
    let module = &escaped(&query.name);
    let go_mod = |version: &str| format!("/{module}/@v/{}.mod", escaped(version));
    let [old, mut new] = each(query, |version| async move {
        if !query.wants_dependencies {
            return Ok(Release::default());
        }
        let answer = proxy.get(&go_mod(&version)).await?;
        let required =
            directives(answer.text()?, "require").filter_map(|it| it.split_whitespace().next());
        Ok(Release { dependencies: required.map(str::to_owned).collect(), ..Release::default() })
    })
    .await?;

    let list = proxy.get(&format!("/{module}/@v/list")).await?;
    let releases = list
        .text()?
        .lines()
        .filter(|it| it.bytes().all(|byte| byte.is_ascii_digit() || b"v.".contains(&byte)));
    let newest = proxy
        .get(&go_mod(releases.chain([&*query.to]).max_by_key(|it| numbers(it)).unwrap_or_default()))
        .await?;
    let (newest, version) = (newest.text()?, numbers(&query.to));
    let is_retracted = directives(newest, "retract").any(|it| {
        let ends =
            Vec::from_iter(it.split(['[', ',', ']', ' ']).filter(|it| !it.is_empty()).map(numbers));
        ends.first().zip(ends.last()).is_some_and(|(low, high)| (low..=high).contains(&&version))
    });
    let withdrawn = is_retracted
        .then_some("retracted")
        .or(newest.contains("// Deprecated:").then_some("deprecated"));
    new.withdrawn = withdrawn.map(str::to_owned);

    let lookup = format!("/lookup/{module}@{}", escaped(&query.to));
    let sums = match proxy.is_public {
        true => public_sums.get(&lookup).await?,
        // A proxy passes the public database on, or is a database itself.
        false => match optional(proxy.get(&format!("/sumdb/sum.golang.org{lookup}")).await)? {
            Some(answer) => answer,
            None => proxy.get(&lookup).await?,
        },
    };
    let hashes = sums
        .text()?
        .lines()
        .filter_map(|line| line.strip_prefix(&format!("{} {}", query.name, query.to)));
    new.checksums = hashes.map(|it| it.replace("/go.mod ", "mod-").trim().to_owned()).collect();
    if new.checksums.is_empty() {
        return Err(Failure::Lacks("checksum"));
    }
    // The proxy's date is the commit's, which its author sets. So none is given.
    Ok([old, new])
}

fn escaped(name: &str) -> String {
    name.chars()
        .map(
            |c| {
                if c.is_ascii_uppercase() {
                    format!("!{}", c.to_ascii_lowercase())
                } else {
                    c.into()
                }
            },
        )
        .collect()
}

/// What follows `verb` in a go.mod, on its line or in its block.
fn directives<'a>(go_mod: &'a str, verb: &'a str) -> impl Iterator<Item = &'a str> {
    let mut is_in_block = false;
    go_mod.lines().filter_map(move |line| {
        let code = line.split("//").next().unwrap_or_default().trim();
        match code.strip_prefix(verb).map(str::trim_start) {
            Some("(") => is_in_block = true,
            _ if code == ")" => is_in_block = false,
            _ if is_in_block => return Some(code).filter(|it| !it.is_empty()),
            rest => return rest,
        }
        None
    })
}
