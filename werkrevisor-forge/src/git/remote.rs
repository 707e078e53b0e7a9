//! The name of a project, from the URL of its remote.

use gix::bstr::{BStr, ByteSlice};

/// The path of a URL on a server, without `.git`. A local folder has no owner and so no name.
pub(super) fn project_name(url: &impl AsRef<BStr>) -> Option<String> {
    let url = gix::url::parse(url.as_ref()).ok()?;
    if url.host().is_none() || url.scheme == gix::url::Scheme::File {
        return None;
    }
    // A query may hold a token, and so may what precedes an `@` if a password has a slash in it.
    let path = url.path.to_str().ok()?.split(['?', '#']).next()?.trim_matches('/');
    let name = path.strip_suffix(".git").unwrap_or(path);
    (name.contains('/') && !name.contains('@')).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_is_the_path_without_credentials() {
        for (url, name) in [
            ("https://example.com/owner/name.git", Some("owner/name")),
            ("https://user:secret@example.com:8443/owner/name/", Some("owner/name")),
            ("https://example.com/owner/name.git?token=secret", Some("owner/name")),
            ("git@example.com:group/sub/name.git", Some("group/sub/name")),
            ("ssh://git@example.com:2222/owner/name.git", Some("owner/name")),
            ("https://user:1/secret@example.com/owner/name", None),
            ("/srv/git/name.git", None),
            ("file:///srv/git/name.git", None),
            ("", None),
        ] {
            assert_eq!(project_name(&BStr::new(url)).as_deref(), name, "{url}");
        }
    }
}
