//! Reading the merge queue, and leaving it.

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;
use werkrevisor_gate::forge::{ForgeError, PullRequest, Queue};

use super::{GitHub, wire};
use crate::http::Response;

const LEAVE: &str =
    "mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }";
const IS_IN: &str = "query($id: ID!) { node(id: $id) { ... on PullRequest { isInMergeQueue } } }";

#[derive(Deserialize)]
struct Answer {
    data: Option<Data>,
}

#[derive(Deserialize)]
struct Data {
    node: Option<Node>,
}

#[derive(Deserialize)]
struct Node {
    #[serde(rename = "isInMergeQueue")]
    is_in: bool,
}

impl GitHub {
    pub(super) async fn read_queue(&self, pull: &PullRequest) -> Result<Queue, ForgeError> {
        let mut queue = Queue::default();
        for event in self.list::<wire::Event>(&format!("/issues/{}/events", pull.number)).await? {
            match event.event.as_str() {
                "added_to_merge_queue" => queue.is_in = true,
                "removed_from_merge_queue" => {
                    queue.is_in = false;
                    queue.removals += u32::from(wire::login(event.actor) != pull.bot);
                }
                _ => {}
            }
        }
        Ok(queue)
    }

    /// The REST API has no route for it. The call can report an error and still work.
    pub(super) async fn leave_queue(&self, number: u64) -> Result<(), ForgeError> {
        let id = self.pull(number).await?.node_id.unwrap_or_default();
        let leaving = self.graphql(LEAVE, &id).await?;
        let now: Answer = self.graphql(IS_IN, &id).await?.json()?;
        match now.data.and_then(|data| data.node) {
            Some(Node { is_in: false }) => Ok(()),
            _ => Err(ForgeError::Refused(format!(
                "GitHub keeps the pull request in its merge queue, so take it out by hand: {}",
                leaving.message()
            ))),
        }
    }

    async fn graphql(&self, query: &str, id: &str) -> Result<Response, ForgeError> {
        let body = json!({ "query": query, "variables": { "id": id } });
        // On a server of one's own, it is beside `/api/v3`.
        self.api.send(&self.credential().await?, Method::POST, "/../graphql", Some(&body)).await
    }
}
