//! `werkrevisor dry-run`

mod report;
mod summary;

use std::num::NonZero;
use std::process::ExitCode;
use std::sync::Mutex;
use std::{panic, thread};

use summary::{DryRun, Footprint, Replayed, Skipped, Titled};
use werkrevisor_core::Reviewer;
use werkrevisor_forge::{Commit, Replayer};
use werkrevisor_host::Host;

use crate::args::DryRunArgs;
use crate::failure::Failure;
use crate::output;

type Replay = Result<Replayed, Skipped>;

pub(crate) fn run(args: &DryRunArgs) -> Result<ExitCode, Failure> {
    let host = crate::runtime::host(args.config.path.as_deref())?;
    let other = args.compare.as_deref().map(|path| crate::runtime::host(Some(path))).transpose()?;
    let repository = args.repo.open()?;
    let name = repository.name();
    let reviewer_of = |host: Host| host.for_repository(name.as_deref()).rules();
    let (reviewer, other) = (reviewer_of(host), other.map(reviewer_of));

    let commits = repository.history(args.head.as_deref(), args.last.get())?;
    let progress = output::progress_bar(commits.len());
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let batches = Mutex::new(batches(&commits, cores).enumerate());
    let work = || {
        let mut replayer = repository.replayer();
        let mut done = Vec::new();
        while let Some((index, batch)) = batches.lock().ok().and_then(|mut batches| batches.next())
        {
            let replays =
                batch.iter().map(|commit| replay(&mut replayer, commit, &reviewer, other.as_ref()));
            done.push((index, replays.inspect(|_| progress.inc(1)).collect::<Vec<_>>()));
        }
        done
    };
    let mut done: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results
            .flat_map(|result| result.unwrap_or_else(|payload| panic::resume_unwind(payload)))
            .collect()
    });
    progress.finish_and_clear();

    done.sort_by_key(|(index, _)| *index);
    let (mut replayed, mut skipped) = (Vec::new(), Vec::new());
    for replay in done.into_iter().flat_map(|(_, batch)| batch) {
        match replay {
            Ok(commit) => replayed.push(commit),
            Err(commit) => skipped.push(commit),
        }
    }
    let run = DryRun::new(replayed, skipped);
    output::print_page(args.format, &run, |medium| report::dry_run(&run, medium))?;
    Ok(ExitCode::SUCCESS)
}

/// Long runs first, since neighbours share their objects, and short ones last, so that no thread waits.
fn batches(mut commits: &[Commit], threads: usize) -> impl Iterator<Item = &[Commit]> {
    std::iter::from_fn(move || {
        let batch = commits.split_off(..commits.len().div_ceil(2 * threads))?;
        (!batch.is_empty()).then_some(batch)
    })
}

fn replay(
    replayer: &mut Replayer,
    commit: &Commit,
    reviewer: &Reviewer,
    other: Option<&Reviewer>,
) -> Replay {
    let titled = Titled { id: commit.id.clone(), title: reviewer.redact(&commit.title) };
    match replayer.replay(commit) {
        Err(error) => Err(Skipped { commit: titled, cause: error.to_string() }),
        Ok(it) => {
            let footprint = Footprint::of(&it.change);
            let compared =
                other.map(|other| other.screen(it.change.clone(), it.source.clone()).into_review());
            let screening = reviewer.screen(it.change, it.source);
            let (lacking, review) =
                (screening.lacking_allowances().clone(), screening.into_review());
            Ok(Replayed {
                commit: titled,
                footprint,
                passes_with: summary::allowances::needed(&review, &lacking),
                review,
                compared,
            })
        }
    }
}
