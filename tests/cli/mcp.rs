//! `werkrevisor mcp`, as a client sees it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::gate::github::GitHub;
use crate::gate::play::Play;
use crate::gate::stage::Stage;
use crate::support::{Project, Run};

#[test]
fn a_client_that_initializes_gets_failures_as_results_and_the_server_ends_with_its_input() {
    let project = Project::new(&[("a.py", "a = 1\n")]);
    let mut command = project.command(&["mcp"]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
    let mut lines = BufReader::new(output).lines();
    let mut ask = |method: &str, params: Value| {
        writeln!(
            input,
            "{}",
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        )
        .unwrap();
        let answer = serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
        if method == "initialize" {
            writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
                .unwrap();
        }
        answer["result"].clone()
    };
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    assert_eq!(ask("initialize", hello)["serverInfo"]["name"], "werkrevisor");
    let failed = ask("tools/call", json!({"name": "review", "arguments": {"base": "nowhere"}}));
    assert!(
        failed["isError"] == true && failed["content"].to_string().contains("nowhere"),
        "{failed}"
    );
    assert_eq!(
        ask("tools/call", json!({"name": "review"}))["structuredContent"]["verdict"],
        "GREEN"
    );
    drop(input);
    assert!(server.wait().unwrap().success());
}

#[test]
#[ignore = "needs the MCP client for Python; .ci/run installs it"]
fn the_official_python_client_lists_and_calls_the_three_tools() {
    let play = Play::<GitHub>::new();
    play.name_the_bot();
    let number = play.open_red();
    play.publish(number);
    play.machine.write("Dockerfile", "FROM scratch\n");
    let (server, writes) = (play.command(number, &[]), play.forge.bot_writes());

    let mut client =
        Command::new(std::env::var_os("MCP_PYTHON").expect("MCP_PYTHON names a Python with mcp"));
    client.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cli/mcp/client.py"));
    client.arg(server.get_program()).arg(play.forge.url(number));
    client.env_clear().envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let seen = Run::of(client.current_dir(server.get_current_dir().unwrap())).json();
    assert_eq!(seen["required"], json!({"explain": [], "review": [], "status": ["pr"]}));
    assert_eq!(
        [&seen["review"]["verdict"], &seen["review"]["model_review"]],
        ["YELLOW", "complete"]
    );
    assert_eq!([&seen["status"]["verdict"], &seen["status"]["next"]["actor"]], ["RED", "author"]);
    assert!(seen["explain"].to_string().contains("dangerous_path"), "{seen}");
    assert_eq!(play.forge.bot_writes(), writes);
}
