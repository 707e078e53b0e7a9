//! The pull requests that wait for something other than an event. None of them holds a worker.

use jiff::Timestamp;
use werkrevisor_gate::{Trigger, Wake};

use super::{DatabaseError, PullRequestId, Query, Store, storable};

impl Store {
    /// The statements that note a turn's place in the line, and what the next turn waits for.
    ///
    /// While it keeps waiting for the same, the pauses grow to five minutes. So no fault makes a loop.
    pub(super) fn noting_the_wait(
        &self,
        id: &PullRequestId,
        line: Option<&str>,
        wake: Option<Wake>,
    ) -> [Query; 2] {
        let at_once = Some(Timestamp::UNIX_EPOCH);
        let (waits_for, earliest, first_pause): (_, _, i64) = match wake {
            Some(Wake::Forge) => (Some("forge"), at_once, 1000),
            Some(Wake::Base) => (Some("base"), at_once, 5000),
            Some(Wake::At(time)) => (Some("time"), Some(time), 0),
            Some(Wake::Review(time)) => (Some("review"), Some(time), 0),
            Some(Wake::Lock) => (Some("lock"), None, 0),
            Some(Wake::Line) => (Some("line"), None, 0),
            // The server knows better when there is money again.
            Some(Wake::Budget(_)) | None => (None, None, 0),
        };
        // A turn that an event has brought forward makes the pause no longer.
        let pausing = self.query_on(
            id,
            "UPDATE pull_requests SET line = $4, waits_for = $5,
                pause = CASE WHEN COALESCE(waits_for, '') <> COALESCE($5, '') THEN $6
                    WHEN wake_at > {now} THEN pause
                    WHEN pause < 200000 THEN pause + pause / 2 + 500 ELSE 300000 END
            WHERE {this}",
        );
        let timing = self.query_on(
            id,
            "UPDATE pull_requests SET wake_at = CASE WHEN $4 < {now} + pause THEN {now} + pause ELSE $4 END
            WHERE {this}",
        );
        [
            pausing.bind(line.map(storable)).bind(waits_for.map(str::to_owned)).bind(first_pause),
            timing.bind(earliest.map(Timestamp::as_millisecond)),
        ]
    }

    /// Whether a lower number is in the line of `branch`.
    pub(crate) async fn is_anyone_ahead(
        &self,
        id: &PullRequestId,
        branch: &str,
    ) -> Result<bool, DatabaseError> {
        let ahead = self.query_on(
            id,
            "SELECT number FROM pull_requests WHERE forge = $1 AND repository = $2 AND line = $4
                AND number < $3 LIMIT 1",
        );
        Ok(!self.rows::<(i64,)>(ahead.bind(storable(branch))).await?.is_empty())
    }

    /// Queues those whose wait is over.
    ///
    /// Of those that wait for the lock it is only the lowest number, and none while another is about
    /// to try again: a forge that puts off one merge would put off all.
    pub(crate) async fn wake_the_due(&self) -> Result<(), DatabaseError> {
        let due = self.query(
            "SELECT forge, repository, number, waits_for FROM pull_requests AS own
            WHERE waits_for IS NOT NULL AND (wake_at <= {now}
                OR (waits_for = 'line' AND NOT EXISTS (SELECT 1 FROM pull_requests
                    WHERE forge = own.forge AND repository = own.repository
                        AND line = own.line AND number < own.number))
                OR (waits_for = 'lock' AND NOT EXISTS (SELECT 1 FROM pull_requests
                    WHERE forge = own.forge AND repository = own.repository
                        AND waits_for = 'lock' AND number < own.number)
                    AND NOT EXISTS (SELECT 1 FROM pull_requests
                    WHERE forge = own.forge AND repository = own.repository
                        AND waits_for = 'forge' AND pause < 8000)
                    AND NOT EXISTS (SELECT 1 FROM lanes JOIN jobs USING (forge, repository)
                    WHERE forge = own.forge AND repository = own.repository
                        AND lease = merging_lease AND due_at > {now})))
                AND NOT EXISTS (SELECT 1 FROM jobs WHERE forge = own.forge
                    AND repository = own.repository AND number = own.number)",
        );
        let (mut reviews, mut others) = (Vec::new(), Vec::new());
        for (forge, repository, number, waits_for) in
            self.rows::<(String, String, i64, String)>(due).await?
        {
            let list = if waits_for == "review" { &mut reviews } else { &mut others };
            list.push(PullRequestId { forge, repository, number: number.cast_unsigned() });
        }
        self.enqueue_all(&reviews, Trigger::Change).await?;
        self.enqueue_all(&others, Trigger::Event).await
    }
}

#[cfg(test)]
mod tests;
