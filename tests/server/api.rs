//! The statistics service, through its routes.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::harness::{ACCESS_TOKEN, Answer, Running, Setup, USAGE_TOKEN};

fn record(id: &str, hours_ago: i64) -> Value {
    let call = |purpose, cost| {
        json!({"purpose": purpose, "model": "m", "input_tokens": 9, "output_tokens": 1,
               "cost_usd": cost, "estimated": false, "cached": false, "milliseconds": 5})
    };
    json!({
        "id": id, "time": Timestamp::now() - SignedDuration::from_hours(hours_ago),
        "repository": "team/shop", "pull_request": 7, "schema": 1, "verdict": "YELLOW",
        "uncommitted": false, "model_review": "complete", "files": [],
        "reasons": [{"code": "size_lines", "verdict": "YELLOW", "message": "It is large."}],
        "findings": [{"id": "f00d", "source": "model", "severity": "low", "severity_unknown": false,
                      "verdict": "GREEN", "title": "Typo", "detail": "", "side": "new",
                      "unplaced": false, "judgment": {"real": 0.5, "severity": 1.0}}],
        "max_findings": 5, "excerpt_discarded": false,
        "usage": {"cost_usd": 0.34, "calls": [call("excerpt", 0.1), call("review", 0.2), call("judge", 0.04)]},
    })
}

fn deliver(server: &Running, record: &Value) -> Answer {
    server.post("/api/usage", USAGE_TOKEN, record)
}

#[test]
fn records_count_once_and_come_back_whole() {
    let server = Setup::new().start();
    let mut first = record("a", 0);
    (first["added_later"], first["decisions"]) = (json!({"b": [1]}), json!(["approved"]));
    let statuses = [&first, &first, &record("b", 48), &record("c", 24 * 100)];
    assert_eq!(statuses.map(|record| deliver(&server, record).status), [201, 200, 201, 201]);

    let sums = |cost: [f64; 3], reviews| json!({"costUsd": cost[0], "llmCostUsd": cost[1], "judgeCostUsd": cost[2], "reviews": reviews, "pullRequests": 1});
    let (one, two) = (sums([0.34, 0.3, 0.04], 1), sums([0.68, 0.6, 0.08], 2));
    let stats = server.get("/api/stats").json();
    assert_eq!(
        stats["windows"],
        json!([{"name": "24h", "sums": one}, {"name": "7d", "sums": two}])
    );
    assert_eq!(
        stats["days"][0],
        json!({"date": first["time"].as_str().unwrap()[..10], "sums": one})
    );
    assert_eq!(stats["days"].as_array().unwrap().len(), 2);

    let shown = server.get("/api/reviews/a").json();
    assert_eq!((&shown["added_later"], &shown["usage"]), (&first["added_later"], &first["usage"]));
    assert_eq!(shown["decisions"], json!([]));
    server.get("/api/reviews/z").assert_refused(404, "/api/reviews");

    let spent = server.request("GET", "/api/spent?repository=Team/Shop&pull_request=7");
    assert_eq!(Answer::to(spent.bearer_auth(USAGE_TOKEN)).json()["pull_request_usd"], 1.02);
}

#[test]
fn a_record_that_no_review_can_have_changes_nothing() {
    let server = Setup::new().start();
    for (field, value, cause) in [
        ("/schema", json!(2), "`schema`"),
        ("/id", json!("../a"), "`id`"),
        ("/id", json!(""), "`id`"),
        ("/time", json!("1970-01-01T00:00:00Z"), "`time`"),
        ("/time", json!("9999-01-01T00:00:00Z"), "`time`"),
        ("/repository", json!("a\0b"), "`repository`"),
        ("/pull_request", json!(u64::MAX), "`pull_request`"),
        ("/verdict", json!("GREEN"), "worst reason"),
        ("/reasons/0/code", json!("<b>"), "`code`"),
        ("/findings/0/id", json!("=SUM(A1)"), "finding's `id`"),
        ("/findings/0/judgment/real", json!(2), "`judgment`"),
        ("/usage/cost_usd", json!(-1), "amount"),
        ("/usage/cost_usd", json!(5000), "at most"),
        ("/usage/cost_usd", json!(0.35), "sum of the calls"),
        ("/usage/calls/0/input_tokens", json!(u64::MAX), "tokens"),
        ("/usage", json!([]), "no usage record"),
        ("", json!([]), "`schema`"),
    ] {
        let mut record = record("a", 0);
        *record.pointer_mut(field).unwrap() = value;
        deliver(&server, &record).assert_refused(422, cause);
    }
    server.post("/api/usage", USAGE_TOKEN, "{").assert_refused(400, "no JSON");
    server.post("/api/usage", USAGE_TOKEN, " ".repeat(9 << 20)).assert_refused(413, "MiB");
    assert_eq!(server.post("/api/usage", "wrong", record("a", 0)).status, 401);
    assert_eq!(server.get("/api/reviews").json(), json!({"reviews": [], "next": null}));
    assert_eq!(server.get("/api/stats").json()["days"], json!([]));
}

#[test]
fn the_list_is_filtered_and_paged_and_a_bad_query_is_explained() {
    let server = Setup::new().start();
    for (id, hours_ago) in [("a", 3), ("b", 2), ("c", 1)] {
        deliver(&server, &record(id, hours_ago));
    }
    let page = |query: &str| {
        let page = server.get(&format!("/api/reviews?{query}")).json();
        let ids = page["reviews"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap());
        format!("{} {}", ids.collect::<String>(), page["next"].as_str().unwrap_or("end"))
    };
    assert_eq!(page("limit=2&repository=team/shop&pull_request=7&verdict=YELLOW"), "cb b");
    assert_eq!(page("limit=1&before=b&reason=size_lines"), "a end");
    assert_eq!(page("verdict=RED"), " end");
    for (query, cause) in
        [("limit=0", "limit"), ("verdict=blue", "GREEN"), ("colour=RED", "verdict")]
    {
        server.get(&format!("/api/reviews?{query}")).assert_refused(400, cause);
    }
}

#[test]
fn only_the_access_token_reads_and_switches() {
    let server = Setup::new().start();
    let switch = |token, body: &str| {
        Answer::to(server.request("PUT", "/api/merging").bearer_auth(token).body(body.to_owned()))
    };
    let document = server.get("/api/openapi.json").json();
    for route in ["reviews", "stats", "labels", "labelled-records", "merging"] {
        let path = format!("/api/{route}");
        assert!(
            document["paths"][&path]["get"].is_object() && server.get(&path).status == 200,
            "{path}"
        );
        assert_eq!(Answer::to(server.request("GET", &path).bearer_auth(USAGE_TOKEN)).status, 401);
    }
    for reference in document.to_string().split("\"#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(document["components"]["schemas"][name].is_object(), "{name}");
    }
    assert_eq!(switch(USAGE_TOKEN, r#"{"stopped": true}"#).status, 401);
    switch(ACCESS_TOKEN, r#"{"stop": true}"#).assert_refused(400, "stopped");
    assert_eq!(server.get("/api/merging").json(), json!({"stopped": false, "since": null}));
    for stopped in [true, false] {
        assert_eq!(switch(ACCESS_TOKEN, &json!({"stopped": stopped}).to_string()).status, 200);
        assert_eq!(server.get("/api/merging").json()["stopped"], stopped);
    }
}

#[test]
fn json_holds_nothing_that_steers_a_terminal() {
    let server = Setup::new().start();
    let mut sent = record("a", 0);
    sent["reasons"][0]["message"] = json!("a\u{9b}b\u{202e}c");
    deliver(&server, &sent);
    let shown = server.get("/api/reviews/a");
    assert!(shown.text.contains(r"a\u009bb\u202ec"), "{shown:?}");
    assert_eq!(shown.json()["reasons"], sent["reasons"]);
}
