//! The page of one run.

use anyhow::Result;
use askama::Template;
use askama::filters::HtmlSafe;

use super::event::notes;
use super::settings;
use crate::bundle::Bundle;
use crate::render::check::card::NoteView;
use crate::render::html::parts::{RunBody, Table, Tag, byline, caveat_tags};
use crate::render::html::site::links::{Link, Links, existing};
use crate::render::html::site::model::{Run, Site};
use crate::wording::label;

#[derive(Template)]
#[template(path = "site/run.html")]
struct RunPage<'a> {
    run: &'a Run<'a>,
    tags: Vec<Tag>,
    links: Vec<Link>,
    notes: Vec<NoteView>,
    budgets: Table,
    body: RunBody<'a>,
}

impl HtmlSafe for RunPage<'_> {}

pub fn render(site: &Site, run: &Run, bundle: &Bundle) -> Result<String> {
    let page = RunPage {
        run,
        tags: caveat_tags(bundle),
        links: neighbours(site, run),
        notes: notes(site, run),
        budgets: settings::budgets(site, &run.stored.record),
        body: RunBody::new(bundle),
    };
    Links::from_folder(site).page(
        "",
        &format!("{} · {}", label::subject(bundle), byline(bundle)),
        page,
    )
}

/// The pages that a reader goes on to. These are all that the page takes from other runs.
pub fn neighbours(site: &Site, run: &Run) -> Vec<Link> {
    let links = Links::from_folder(site);
    let record = &run.stored.record;
    let own = run.head.experiment.as_ref().map(|experiment| experiment.id.as_str());
    let experiment = own.and_then(|own| site.experiments.iter().find(|(id, _)| *id == own));
    let variants = experiment.and_then(|(id, variants)| {
        links
            .experiment(id, variants)
            .or_else(|| links.diff(variants.get(1)?).filter(|_| run.baseline.is_none()))
    });
    let against =
        if own.is_some() { "Against the first variant" } else { "Against the run before" };
    existing([
        (against, links.diff(record)),
        ("The experiment", variants),
        ("The bisection", site.bisection_of(record).map(|it| links.bisection(it))),
        ("History", site.series_of(record).map(|series| links.history(series))),
    ])
}
