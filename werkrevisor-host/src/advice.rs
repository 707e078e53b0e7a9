//! Settings that are valid, but probably do not do what was meant.

use std::net::IpAddr;

use werkrevisor_core::internal::config::{
    BaseUrl, Classifier, Config, HostConfig, Mode, ModelApi, UsedModel,
};
use werkrevisor_core::internal::{Diagnosis, Health};

/// The warnings about `host`. A server stores what was spent, so it needs no `[usage]`.
pub fn advice(host: &HostConfig, is_for_server: bool) -> Vec<Diagnosis> {
    let is_for_server = is_for_server || host.has_server_section();
    let mut checks = Vec::new();
    for (repository, config) in host.scopes() {
        let mut warnings = unused(host, config);
        warnings.extend(config.used_models().iter().flat_map(about_model));
        let is_summed = config.budget.per_day_usd.or(config.budget.per_pr_usd).is_some();
        if is_summed && config.usage.file.is_none() && config.usage.url.is_none() && !is_for_server
        {
            let message = "nothing stores what was spent, so per_day_usd holds for single reviews only, and per_pr_usd only with --publish; set [usage] file or url";
            warnings.push(warning("budget", message));
        }
        let has_dashboard = config.gate.dashboard_approver.is_some();
        if has_dashboard && config.server.access_token_env.is_none() {
            let message = "every program on the server's machine, an agent too, can approve on the dashboard; set [server] access_token_env";
            warnings.push(warning("dashboard", message));
        }
        if config.gate.approve
            && !has_dashboard
            && config.gate.approvers.as_ref().is_some_and(|all| all.len() == 1)
        {
            let message = "nobody can approve what the only approver opens or pushes to; name a second one in [gate] approvers";
            warnings.push(warning("approvers", message));
        }
        checks.extend(warnings.into_iter().map(|check| check.for_repository(repository)));
    }
    checks
}

/// A general section is in use as soon as one repository's mode uses it.
fn unused(host: &HostConfig, config: &Config) -> Vec<Diagnosis> {
    let general = host.config();
    let is_used = |uses: fn(Mode) -> bool, is_general: bool| {
        uses(config.engine.mode)
            || (is_general && host.scopes().any(|(_, any)| uses(any.engine.mode)))
    };
    let mut warnings = Vec::new();
    if config.llm.model.is_some()
        && !is_used(|mode| mode != Mode::Rules, config.llm.model == general.llm.model)
    {
        let message = "[llm] names a model, but only the rules review; set [engine] mode = \"llm\"";
        warnings.push(warning("mode", message));
    }
    if config.classifier != Classifier::default()
        && !is_used(|mode| mode == Mode::Combined, config.classifier == general.classifier)
    {
        let message =
            "[classifier] is set, but no judge is asked; set [engine] mode = \"combined\"";
        warnings.push(warning("mode", message));
    }
    warnings
}

fn about_model(used: &UsedModel) -> Vec<Diagnosis> {
    let section = used.section;
    let (base_url, key, model, has_price) = match &used.api {
        ModelApi::Chat(it) => (&it.base_url, &it.api_key_env, &it.model, it.has_known_cost()),
        ModelApi::Jev(it) => {
            let has_list_price = it.model.as_ref().is_none_or(|model| model.contains("jev-"));
            let has_price = has_list_price || it.input_usd_per_mtok.is_some();
            (&it.base_url, &it.api_key_env, &it.model, has_price)
        }
    };
    let mut warnings = Vec::new();
    let mut warn = |part: &str, message: String| {
        warnings.push(warning(&format!("{} {part}", used.purpose.as_str()), &message));
    };
    if let Some(url) = base_url.as_ref().filter(|url| key.is_some() && is_exposed(url)) {
        warn("key", format!("it goes to {url} unencrypted; use https:// in [{section}] base_url"));
    }
    if !has_price {
        warn(
            "prices",
            format!(
                "its calls count as free unless the provider reports their cost; set [{section}] input_usd_per_mtok and output_usd_per_mtok, to 0 for a local model"
            ),
        );
    }
    let is_alias = |name: &&String| name.ends_with("jev-latest") || name.ends_with("jev-preview");
    if let Some(alias) = model.as_ref().filter(is_alias) {
        warn(
            "version",
            format!(
                "{alias} moves, and thresholds hold for one version; pin [{section}] model, like jev-1.13.0"
            ),
        );
    }
    warnings
}

fn warning(subject: &str, message: &str) -> Diagnosis {
    Diagnosis::new(Health::Warning, subject, message)
}

/// Whether what is sent to `url` leaves the machine as plain text.
fn is_exposed(url: &BaseUrl) -> bool {
    let Some(rest) = url.as_str().strip_prefix("http://") else { return false };
    let host = match rest.strip_prefix('[') {
        Some(address) => address.split(']').next(),
        None => rest.split([':', '/']).next(),
    };
    let host = host.unwrap_or_default();
    !host.eq_ignore_ascii_case("localhost")
        && !host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn subjects(config: &str) -> Vec<String> {
        let advice = advice(&HostConfig::parse("host.toml", config).unwrap(), false);
        advice.into_iter().map(|check| check.subject).collect()
    }

    #[test]
    fn a_key_over_plain_http_is_a_warning_unless_it_stays_on_the_machine() {
        let at = |url: &str, key: &str| {
            subjects(&format!("engine.mode = 'llm'\n[llm]\nmodel = 'm'\nbase_url = '{url}'\n{key}"))
        };
        for url in ["http://llm.test/v1", "http://localhost.test", "http://127.0.0.1.test:80"] {
            assert_eq!(at(url, "api_key_env = 'K'"), ["review key"], "{url}");
            assert!(at(url, "").is_empty(), "{url}");
        }
        for url in
            ["https://llm.test", "http://LOCALHOST:1", "http://127.0.0.2/v1", "http://[::1]:1"]
        {
            assert!(at(url, "api_key_env = 'K'").is_empty(), "{url}");
        }
    }

    #[test]
    fn a_server_stores_the_spending_and_needs_a_token_for_approvals() {
        assert_eq!(subjects("budget.per_day_usd = 1"), ["budget"]);
        assert!(subjects("budget.per_day_usd = 1\nserver.workers = 4").is_empty());
        assert_eq!(subjects("gate.dashboard_approver = 'me'"), ["dashboard"]);
        assert!(
            subjects("gate.dashboard_approver = 'me'\nserver.access_token_env = 'T'").is_empty()
        );
    }

    #[test]
    fn one_repository_cannot_have_a_server_of_its_own() {
        let error = HostConfig::parse("host.toml", "[repositories.'a/b'.server]\nworkers = 1");
        assert!(error.unwrap_err().to_string().contains("move it out of [repositories]"));
    }

    #[test]
    fn a_model_that_one_repository_uses_is_not_unused() {
        assert_eq!(subjects("llm.model = 'm'"), ["mode"]);
        assert!(subjects("llm.model = 'm'\nrepositories.'a/b'.engine.mode = 'llm'").is_empty());
        assert_eq!(subjects("repositories.'a/b'.llm.model = 'm'"), ["mode"]);
    }
}
