//! The application is booted on base and head, and asked the same.

mod http;

use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use werkrevisor_core::checks::{
    CheckKind, CheckReport, End, Exchange, Limit, Measured, Reply, Smoke, Step,
};
use werkrevisor_core::config::SmokePlan;

use super::Halt;
use super::stage::{Stage, Stages, install_failed};
use crate::jail::Running;

const POLL: Duration = Duration::from_millis(20);

enum Boot {
    NotInstalled,
    /// It reached a limit other than time, which says nothing about the requests.
    Limited,
    /// One for each request.
    Replied(Vec<Reply>),
}

impl Boot {
    fn reply(&self, index: usize) -> Option<Reply> {
        if let Self::Replied(replies) = self { replies.get(index).cloned() } else { None }
    }
}

pub(super) fn run(stages: &mut Stages, plan: &SmokePlan) -> Result<CheckReport, Halt> {
    let (base, head) = stages.both(|stage| boot(stage, plan))?;
    if matches!(head, Boot::NotInstalled) {
        return Err(install_failed());
    }
    let mut smoke = Smoke::default();
    for (index, request) in plan.requests.iter().enumerate() {
        let head = head.reply(index).into_iter().collect();
        smoke.exchanges.push(Exchange::new(request.as_str(), base.reply(index), head));
    }
    for _ in 1..Exchange::HEAD_BOOTS {
        if !smoke.exchanges.iter().any(Exchange::is_suspect) {
            break;
        }
        let again = boot(&mut stages.head, plan)?;
        for (index, exchange) in smoke.exchanges.iter_mut().enumerate() {
            exchange.head.extend(again.reply(index));
        }
    }
    Ok(CheckReport::new(CheckKind::Smoke, Measured::Smoke(smoke)))
}

fn boot(stage: &mut Stage, plan: &SmokePlan) -> Result<Boot, Halt> {
    let mut ready = stage.reset()?;
    if !ready.is_installed(None) {
        return Ok(Boot::NotInstalled);
    }
    let mut job = ready.job(Step::Boot, &plan.start);
    job.environment.push(("PORT".into(), plan.port.to_string()));
    Ok(match ready.serve(&job, |running| ask(running, plan))? {
        (End::Limit(limit), _) if limit != Limit::Time => Boot::Limited,
        (_, replies) => Boot::Replied(replies),
    })
}

fn ask(running: &Running, plan: &SmokePlan) -> Vec<Reply> {
    let port = plan.port.get();
    let mut first = wait_for_port(running, plan);
    if first.is_none() {
        return vec![Reply::NeverListened; plan.requests.len()];
    }
    let replies = plan.requests.iter().map(|request| {
        let stream = first.take().or_else(|| running.connect(port).ok());
        stream.map_or(Reply::Unanswered, |stream| http::ask(stream, request.as_str(), port))
    });
    replies.collect()
}

fn wait_for_port(running: &Running, plan: &SmokePlan) -> Option<TcpStream> {
    let started = Instant::now();
    loop {
        if let Ok(stream) = running.connect(plan.port.get()) {
            return Some(stream);
        }
        if running.has_ended() || started.elapsed().as_secs() >= plan.boot_seconds.get().into() {
            return None;
        }
        thread::sleep(POLL);
    }
}
