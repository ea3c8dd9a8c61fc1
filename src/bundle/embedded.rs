//! Bundles inside a report, as data that a browser neither shows nor runs.

use anyhow::{Context, Result};

use super::Document;
use super::secrets::mask_bundle;

/// Starts each one; `templates/report/page.html` writes it.
const OPENING: &str = r#"<script type="application/json" class="hipsight-bundle">"#;
const CLOSING: &str = "</script>";

/// The same JSON without secrets, and with no character that could end its element or start one.
pub fn embeddable(json: &str) -> String {
    mask_bundle(json).replace('<', "\\u003c").replace('>', "\\u003e")
}

/// The bundles of a report that hipsight wrote, whole and in order. `None` for any other text.
pub fn embedded(text: &str) -> Option<Result<Vec<Document>>> {
    let (_, data) = text.split_once(OPENING)?;
    let document = |(index, element): (usize, &str)| {
        let json = element.split_once(CLOSING).map_or(element, |(json, _)| json);
        Document::parse(json.into()).with_context(|| format!("run #{} of the report", index + 1))
    };
    Some(data.split(OPENING).enumerate().map(document).collect())
}
