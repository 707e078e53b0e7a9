//! `werkrevisor explain`

mod report;

use std::process::ExitCode;

use serde::Serialize;
use werkrevisor_core::internal::config::{CustomRule, Origin};
use werkrevisor_core::internal::text;
use werkrevisor_core::{ReasonCode, Verdict};

use crate::args::{ConfigFiles, ExplainArgs};
use crate::failure::Failure;
use crate::page::Medium;
use crate::{config, output};

const CUSTOM_RULE: &str = "custom_rule";

/// What is asked about. Serialized, it is the JSON report.
#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct Topic {
    subject: Subject,
    /// The team's own rules that belong to it.
    #[serde(skip)]
    rules: Vec<(CustomRule, Origin)>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Subject {
    AllCodes(Vec<ReasonCode>),
    Code(ReasonCode),
    Colour { verdict: Verdict, explanation: &'static str, codes: Vec<ReasonCode> },
    Rules(Vec<CustomRule>),
}

pub(crate) fn run(args: &ExplainArgs) -> Result<ExitCode, Failure> {
    let topic = Topic::find(args.code.as_deref(), &args.files)?;
    output::print_page(args.format, &topic, |medium| topic.page(medium))?;
    Ok(ExitCode::SUCCESS)
}

impl Topic {
    pub(crate) fn find(typed: Option<&str>, files: &ConfigFiles) -> Result<Self, Failure> {
        let mut codes = werkrevisor_rules::reason_codes();
        // A broken config must not keep anybody from reading about it.
        let own_rules = || {
            config::custom_rules(files)
                .inspect_err(|error| output::warn(&error.to_string()))
                .unwrap_or_default()
        };
        let Some(typed) = typed else {
            return Ok(Self { subject: Subject::AllCodes(codes), rules: own_rules() });
        };
        let name = typed.to_lowercase().replace('-', "_");
        if let Some(code) = codes.iter().find(|code| code.name == name) {
            let rules = if code.name == CUSTOM_RULE { own_rules() } else { Vec::new() };
            return Ok(Self { subject: Subject::Code(*code), rules });
        }
        let mut rules = own_rules();
        rules.retain(|(rule, _)| rule.name.eq_ignore_ascii_case(typed));
        let colour = Verdict::ALL.into_iter().find(|it| it.as_str().eq_ignore_ascii_case(typed));
        let subject = match colour {
            _ if !rules.is_empty() => Subject::Rules(rules.iter().map(|it| it.0.clone()).collect()),
            Some(verdict) => {
                codes.retain(|code| code.verdict == verdict);
                Subject::Colour { verdict, explanation: report::meaning(verdict), codes }
            }
            None => {
                let nearest = text::nearest(&name, codes.iter().map(|code| (code.name, code.name)));
                return Err(Failure::Usage(format!(
                    "there is no reason `{name}`; the nearest is `{}`, and `werkrevisor explain` lists all",
                    nearest.unwrap_or_default()
                )));
            }
        };
        Ok(Self { subject, rules })
    }

    pub(crate) fn page(&self, medium: Medium) -> String {
        let page = match &self.subject {
            Subject::AllCodes(codes) => report::reason_reference(codes, medium),
            Subject::Code(code) => report::explanation(code, medium),
            Subject::Colour { verdict, codes, .. } => report::colour(*verdict, codes, medium),
            Subject::Rules(_) => String::new(),
        };
        page + &report::custom_rules(&self.rules, medium)
    }
}
