//! `hipsight check`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use chrono::{TimeDelta, Utc};
use clap::ValueEnum;
use clap::builder::RangedU64ValueParser;

use super::output::{emit, refuse_input, warn};
use super::select::index;
use super::{Exit, ResultsDir};
use crate::analysis::history::{Archive, Series};
use crate::analysis::problems::{Assessment, Criteria, Obstacle, Outcome};
use crate::config::Config;
use crate::render::check::{html, json, junit, markdown, terminal};
use crate::render::text::terminal::width;
use crate::store::answers;

const AFTER_HELP: &str = "\
The exit status is 1 if a problem is open, else 2 if it cannot judge, else 0.

Examples:
  hipsight check --max-age 36h
  hipsight check host=node7
  hipsight check --expect-gpus 8 --format html -o acceptance.html";

/// Says what is wrong now: regressions, failures, outliers and missing runs
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Only the series whose latest run matches, such as `host=node7` or `device=MI300X,rocm=7.2`
    #[arg(value_parser = query)]
    query: Option<String>,
    #[command(flatten)]
    results: ResultsDir,
    /// The number of GPUs that each host must have
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    expect_gpus: Option<usize>,
    /// How old the newest run of a series may be, such as 36h or 7d
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    max_age: Option<TimeDelta>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Junit,
    Html,
}

pub fn execute(args: Args) -> Result<Exit> {
    let results = &args.results.path;
    refuse_input(args.output.as_deref(), &[], results)?;
    let config = Config::load(results)?;
    let loaded = index(results, &config);
    let archive = Archive::new(&loaded, &config);

    let is_wanted = |series: &Series| {
        let mut runs = [series.latest, series.newest()].into_iter();
        args.query.as_ref().is_none_or(|query| runs.any(|run| answers(&run.head, query)))
    };
    let criteria = Criteria {
        expected_gpus: args.expect_gpus,
        max_age: args.max_age.map(|age| (Utc::now(), age)),
    };
    let unreadable: Vec<String> = loaded.unreadable.iter().map(|it| it.message.clone()).collect();

    let mut assessment = Assessment::new(&archive, unreadable, criteria, is_wanted);
    assessment.idle_settings.iter().for_each(warn);
    if assessment.series.is_empty() {
        let query = args.query.as_deref().filter(|_| !archive.series.is_empty());
        assessment.obstacles.push(Obstacle::NoSeries(results, query));
    }

    let text = match args.format {
        Format::Text => terminal::render(&assessment, results, width()),
        Format::Json => json::render(&assessment)?,
        Format::Markdown => markdown::render(&assessment),
        Format::Junit => junit::render(&assessment)?,
        Format::Html => html::render(&assessment, &config)?,
    };
    emit(&text, args.output.as_deref())?;
    Ok(match assessment.outcome() {
        Outcome::Problems => Exit::Failed,
        Outcome::CannotJudge => Exit::Unable,
        Outcome::Ok => Exit::Done,
    })
}

fn query(text: &str) -> Result<String> {
    let is_query = text.split(',').all(|term| term.contains('='));
    ensure!(is_query, "write KEY=VALUE, such as host=node7");
    Ok(text.into())
}

fn duration(text: &str) -> Result<TimeDelta> {
    let duration = humantime::parse_duration(text).ok().and_then(|it| TimeDelta::from_std(it).ok());
    duration.context("give a time with its unit, such as 36h or 7d")
}
