//! The smoke check and the probes.

use werkrevisor_core::checks::{Exchange, Probe, ProbeAnswer, ProbeLanguage, Reply};

use super::*;

const SERVER: &str = r#"
import http.server, os, socketserver
status = int(open("status").read())
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(status if self.path == "/a" else 200)
        self.end_headers()
        self.wfile.write(b"hello")
socketserver.TCPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"#;
pub(super) const SMOKE: &str = "required = []\nsmoke = { start = 'python3 app.py', port = 8000, requests = ['GET /a', 'GET /b'] }";

/// An application that answers `/a` with these statuses.
pub(super) fn server(base: &str, head: &str) -> ChangeBuilder {
    ChangeBuilder::new().unchanged("app.py", SERVER).modified("status", base, head)
}

pub(super) fn exchanges(report: &CheckReport) -> &[Exchange] {
    match &report.measured {
        Measured::Smoke(smoke) => &smoke.exchanges,
        _ => panic!("{report:#?}"),
    }
}

fn smoked(base: &str, head: &str) -> CheckReport {
    reports(request(server(base, head), SMOKE, "")).remove(0)
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn an_error_on_head_is_confirmed_by_a_second_boot() {
    let report = smoked("200", "500");
    let [broken, fine] = exchanges(&report) else { panic!("{report:#?}") };
    assert!(broken.is_broken() && !fine.is_suspect());
    assert_eq!(broken.head[0], Reply::answered(500, "hello"));
    assert_eq!(counts(&report, Step::Boot), [1, 2]);

    assert_eq!(counts(&smoked("500", "500"), Step::Boot), [1, 1]);
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn an_application_that_crashes_never_listened() {
    let report = smoked("200", "no number");
    assert_eq!(exchanges(&report)[0].head, [Reply::NeverListened, Reply::NeverListened]);
    assert!(report.runs.last().unwrap().output.contains("ValueError"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_failed_install_is_not_held_against_the_application() {
    let checks = format!("{SMOKE}\ninstall = 'grep -q 200 status'");
    let report = reports(request(server("200", "500"), &checks, "")).remove(0);
    assert_eq!(report.measured, Measured::Nothing(stage::install_failed().0));
    assert_eq!(counts(&report, Step::Install), [1, 1]);
}

#[test]
#[ignore = "needs bubblewrap, Python and Node"]
fn probes_load_the_modules_of_each_side() {
    let change = ChangeBuilder::new()
        .modified("value.py", "N = 1\n", "N = 2\n")
        .modified("value.cjs", "exports.n = 1\n", "exports.n = 2\n")
        .unchanged("package.json", r#"{"type": "module"}"#)
        .added("value.txt", "2\n");
    let mut request = request(change, "required = []\ninstall = 'true'", "");
    for (language, script) in [
        (ProbeLanguage::Python, "import value\nprint('RESULT:', value.N)"),
        (ProbeLanguage::Node, "console.log('RESULT:', require('./value.cjs').n)"),
        (ProbeLanguage::Shell, "n=$(cat value.txt) && echo RESULT: $n"),
    ] {
        let mut probe = Probe::default();
        (probe.language, probe.script) = (language, script.into());
        request.probes.push(probe);
    }
    let report = reports(request).remove(0);
    let Measured::Probes(results) = &report.measured else { panic!("{report:#?}") };
    let [one, two] = ["1", "2"].map(|it| ProbeAnswer::Printed(it.into()));
    let answers: Vec<_> = results.iter().map(|it| (&it.base, &it.head)).collect();
    assert_eq!(answers, [(&one, &two), (&one, &two), (&ProbeAnswer::Crashed, &two)], "{report:#?}");
}
