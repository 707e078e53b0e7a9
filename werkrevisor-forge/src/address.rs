//! From the address of a pull request's page to its forge, repository and number.

use werkrevisor_core::internal::config::{BaseUrl, EnvName, ForgeAccess, ForgeKind};
use werkrevisor_core::internal::text;
use werkrevisor_gate::forge::ForgeError;

const PUBLIC: [(ForgeKind, &str); 2] =
    [(ForgeKind::GitHub, "https://github.com"), (ForgeKind::GitLab, "https://gitlab.com")];

/// A repository on a forge.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hosted {
    /// How the forge is reached.
    pub access: ForgeAccess,
    /// `owner/name`, or GitLab's longer path.
    pub repository: String,
}

impl Hosted {
    /// The repository and the number of the pull request at `url`, on one of `forges` or a public one.
    pub fn of_pull_request(url: &str, forges: &[ForgeAccess]) -> Result<(Self, u64), ForgeError> {
        let page = url.split(['?', '#']).next().unwrap_or(url);
        let split = ["/-/merge_requests/", "/pulls/", "/pull/"].into_iter().find_map(|word| {
            let (repository, rest) = page.rsplit_once(word)?;
            Some((repository, rest.split('/').next()?.parse().ok()?))
        });
        let no_pull_request = || {
            ForgeError::Refused("--pr takes the address of a pull request's page, like https://HOST/OWNER/NAME/pulls/7".into())
        };
        let (repository, number) = split.ok_or_else(no_pull_request)?;
        Ok((Self::at(repository, forges)?, number))
    }

    /// The repository whose page is `url`.
    pub fn at(url: &str, forges: &[ForgeAccess]) -> Result<Self, ForgeError> {
        let public = PUBLIC.iter().filter_map(|(kind, url)| {
            Some(ForgeAccess::usual(*kind, BaseUrl::try_from((*url).to_owned()).ok()?))
        });
        // An entry of the config replaces the public one, and with it limits the repositories.
        let public = public.filter(|usual| forges.iter().all(|access| access.url != usual.url));
        let candidates = forges.iter().cloned().chain(public).filter_map(|access| {
            let (start, rest) = url.split_at_checked(access.url.as_str().len())?;
            let repository = rest.strip_prefix('/')?;
            if !start.eq_ignore_ascii_case(access.url.as_str()) {
                return None;
            }
            Some(Self { repository: repository.trim_end_matches('/').to_owned(), access })
        });
        let candidates: Vec<_> = candidates.filter(Self::has_a_plain_name).collect();
        let served = candidates.iter().find(|it| it.access.serves(&it.repository));
        served.cloned().ok_or_else(|| {
            ForgeError::Refused(match candidates.first() {
                Some(it) => format!("{} is not among the repositories of the forge {}; add it in [[forges]]", it.repository, it.access.name),
                None => "no entry of [[forges]] has this repository's address; add one with name, kind, url and token_env".into(),
            })
        })
    }

    /// The repository `owner/name` of this entry, if that is a plain name and the entry serves it.
    pub fn named(access: &ForgeAccess, repository: &str) -> Option<Self> {
        let hosted = Self { access: access.clone(), repository: repository.to_owned() };
        (hosted.has_a_plain_name() && access.serves(repository)).then_some(hosted)
    }

    /// The same for someone other than the bot, whose token is in `variable` or the usual one.
    #[must_use]
    pub fn with_token(&self, variable: Option<&EnvName>) -> Self {
        let mut hosted = self.clone();
        let access = &mut hosted.access;
        (access.app_id, access.app_key_env) = (None, None);
        access.token_env = variable.cloned().or(access.token_env.take());
        hosted
    }

    /// The address of its page.
    pub fn url(&self) -> String {
        format!("{}/{}", self.access.url, self.repository)
    }

    /// `forge:owner/name`, as `[repositories]` tables know it.
    pub fn scope(&self) -> String {
        format!("{}:{}", self.access.name, self.repository)
    }

    /// Names this repository among all, whatever letter case its address had.
    pub(crate) fn key(&self) -> String {
        let url = self.url().to_lowercase();
        format!("{}-{:.16}", url.rsplit('/').next().unwrap_or_default(), text::digest(&[&url]))
    }

    /// The name goes into addresses and folder names as it is.
    fn has_a_plain_name(&self) -> bool {
        let parts: Vec<_> = self.repository.split('/').collect();
        let is_plain = |part: &&str| {
            !part.trim_matches('.').is_empty()
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        (parts.len() == 2 || (parts.len() > 2 && self.access.kind == ForgeKind::GitLab))
            && parts.iter().all(is_plain)
    }
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::config::HostConfig;

    use super::*;

    fn find(url: &str) -> Result<String, ForgeError> {
        let config = "[[forges]]\nname = 'own'\nkind = 'gitea'\nurl = 'https://git.test/sub'\nrepositories = ['team/*']";
        let (hosted, number) =
            Hosted::of_pull_request(url, HostConfig::parse("", config).unwrap().forges())?;
        Ok(format!("{:?} {} {number}", hosted.access.kind, hosted.repository))
    }

    #[test]
    fn each_forges_addresses_are_read() {
        assert_eq!(
            find("https://GIT.test/sub/team/pulls/pulls/7/files?x#y").unwrap(),
            "Gitea team/pulls 7"
        );
        assert_eq!(find("https://github.com/a/b/pull/12").unwrap(), "GitHub a/b 12");
        assert_eq!(
            find("https://gitlab.com/a/b/c/-/merge_requests/3/diffs").unwrap(),
            "GitLab a/b/c 3"
        );
    }

    #[test]
    fn a_name_from_a_delivery_must_be_plain_and_served() {
        let config = "[[forges]]\nname = 'own'\nkind = 'gitea'\nurl = 'https://git.test'\nrepositories = ['team/*']";
        let host = HostConfig::parse("", config).unwrap();
        let is_named = |name| Hosted::named(&host.forges()[0], name).is_some();
        assert!(is_named("team/shop"));
        for name in ["other/shop", "team/..", "team/a/b", "team/a?b", "team", ""] {
            assert!(!is_named(name), "{name}");
        }
    }

    #[test]
    fn an_address_that_the_config_does_not_cover_gets_no_token() {
        for url in [
            "https://git.test/sub/other/shop/pulls/7",
            "https://git.test/sub/team/../pulls/7",
            "https://git.test/subway/team/shop/pulls/7",
            "https://github.com.evil.test/a/b/pull/1",
            "https://github.com/a/b/issues/1",
        ] {
            assert!(find(url).is_err(), "{url}");
        }
    }
}
