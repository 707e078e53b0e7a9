//! Asking where a pull request stands, as its author.

use std::path::Path;
use std::time::{Duration, Instant};

use werkrevisor_forge::Hosted;
use werkrevisor_gate::Standing;
use werkrevisor_gate::forge::ForgeError;

use crate::{Host, environment};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

impl Host {
    /// Where the pull request at `url` stands, once someone has to act or after `wait`. It only reads.
    #[doc(hidden)]
    pub async fn status(&self, url: &str, wait: Duration) -> Result<Standing, ForgeError> {
        let (hosted, number) = Hosted::of_pull_request(url, self.layers().forges())?;
        let bot = hosted.access.bot_login.clone().ok_or_else(|| {
            ForgeError::Refused(format!(
                "status reads the bot's comment, so it must know the bot; set bot_login in the entry of [[forges]] for {}",
                hosted.access.url
            ))
        })?;
        let forge = hosted.with_token(None).connect(&environment, Path::new(""))?.forge;
        let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            let standing = forge.pull_request(number).await.map(|it| Standing::read(&it, &bot));
            let may_change = match &standing {
                Ok(standing) => !standing.is_settled(),
                Err(error) => {
                    matches!(error, ForgeError::Unavailable(_) | ForgeError::RateLimited(_))
                }
            };
            let left = wait.saturating_sub(start.elapsed());
            if !may_change || left.is_zero() {
                return standing;
            }
            tokio::time::sleep(pause.min(left)).await;
            pause = LONGEST_PAUSE.min(pause.mul_f32(1.25));
        }
    }
}
