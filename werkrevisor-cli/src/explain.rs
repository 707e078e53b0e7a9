//! `werkrevisor explain`

mod report;

use std::process::ExitCode;

use crate::args::ExplainArgs;
use crate::failure::Failure;
use crate::output;

pub(crate) fn run(args: &ExplainArgs) -> Result<ExitCode, Failure> {
    let codes = werkrevisor_rules::reason_codes();
    let Some(name) = &args.code else {
        output::print_page(args.format, &codes, |medium| report::reason_reference(&codes, medium))?;
        return Ok(ExitCode::SUCCESS);
    };
    let name = name.to_lowercase().replace('-', "_");
    let Some(code) = codes.iter().find(|code| code.name == name) else {
        let nearest = werkrevisor_core::internal::text::nearest(
            &name,
            codes.iter().map(|code| (code.name, code.name)),
        );
        return Err(Failure::Usage(format!(
            "there is no reason `{name}`; the nearest is `{}`, and `werkrevisor explain` lists all",
            nearest.unwrap_or_default()
        )));
    };
    output::print_page(args.format, code, |medium| report::explanation(code, medium))?;
    Ok(ExitCode::SUCCESS)
}
