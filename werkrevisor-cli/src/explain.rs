//! `werkrevisor explain`

mod report;

use std::process::ExitCode;

use werkrevisor_core::internal::text;

use crate::args::ExplainArgs;
use crate::failure::Failure;
use crate::{config, output};

const CUSTOM_RULE: &str = "custom_rule";

pub(crate) fn run(args: &ExplainArgs) -> Result<ExitCode, Failure> {
    let codes = werkrevisor_rules::reason_codes();
    // A broken config must not keep anybody from reading about it.
    let own_rules = || {
        config::custom_rules(&args.files)
            .inspect_err(|error| output::warn(&error.to_string()))
            .unwrap_or_default()
    };
    let Some(typed) = &args.code else {
        output::print_page(args.format, &codes, |medium| {
            report::reason_reference(&codes, medium) + &report::custom_rules(&own_rules(), medium)
        })?;
        return Ok(ExitCode::SUCCESS);
    };
    let name = typed.to_lowercase().replace('-', "_");
    if let Some(code) = codes.iter().find(|code| code.name == name) {
        output::print_page(args.format, code, |medium| {
            let rules = if code.name == CUSTOM_RULE { own_rules() } else { Vec::new() };
            report::explanation(code, medium) + &report::custom_rules(&rules, medium)
        })?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut rules = own_rules();
    rules.retain(|(rule, _)| rule.name.eq_ignore_ascii_case(typed));
    if rules.is_empty() {
        let nearest = text::nearest(&name, codes.iter().map(|code| (code.name, code.name)));
        return Err(Failure::Usage(format!(
            "there is no reason `{name}`; the nearest is `{}`, and `werkrevisor explain` lists all",
            nearest.unwrap_or_default()
        )));
    }
    let plain = Vec::from_iter(rules.iter().map(|(rule, _)| rule));
    output::print_page(args.format, &plain, |medium| report::custom_rules(&rules, medium))?;
    Ok(ExitCode::SUCCESS)
}
