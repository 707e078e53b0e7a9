//! `werkrevisor protect` on GitLab.

use serde_json::json;

use super::GitLabStage;
use crate::gate::play::Play;
use crate::gate::stage::Stage;
use crate::support::{Reply, Run};

#[test]
fn it_takes_all_other_rights_away_without_opening_the_branch() {
    let play = Play::<GitLabStage>::new();
    play.name_the_bot();
    play.configure("up_to_date = true");
    play.forge.intercept(|request, _| {
        let old = json!({
            "name": "main", "push_access_levels": [{"id": 1, "access_level": 40}],
            "merge_access_levels": [{"id": 2, "access_level": 30}, {"id": 3, "user_id": 50}],
        });
        (request.method != "GET" || request.route().ends_with("/protected_branches/main"))
            .then(|| Reply::new(200, old))
    });
    let url = format!("{}/acme/web/shop", play.forge.server.url);
    let mut command = play.machine.command(&["protect", "--apply", "--url", &url]);
    let run = Run::of(command.env("FORGE_TOKEN", play.forge.bot_token()));
    assert_eq!(run.exit, 0, "{run:?}");

    let mut writes = play.forge.server.requests();
    writes.retain(|request| request.method != "GET");
    assert_eq!(Vec::from_iter(writes.iter().map(|it| &it.method)), ["PUT", "PATCH"]);
    assert_eq!(writes[0].json["merge_method"], "rebase_merge");
    assert_eq!(
        writes[1].json["allowed_to_push"],
        json!([{"id": 1, "_destroy": true}, {"access_level": 0}])
    );
    assert_eq!(writes[1].json["allowed_to_merge"], json!([{"id": 2, "_destroy": true}]));
}
