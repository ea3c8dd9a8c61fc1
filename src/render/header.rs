//! What the author of a report adds to it, in HTML and in the summary alike.

#[derive(Default)]
pub struct ReportHeader {
    pub title: Option<String>,
    pub ticket: Option<String>,
    pub ticket_link: Option<String>,
    pub note: Option<String>,
    pub file_name: Option<String>,
    /// The name of the file that `--reproducer` writes.
    pub reproducer_name: Option<String>,
    /// The patterns of the results that are shown.
    pub filter: Vec<String>,
    pub is_redacted: bool,
    /// Its reader has no file of it yet.
    pub is_on_site: bool,
}

impl ReportHeader {
    pub fn on_site(stem: &str) -> Self {
        Self { file_name: Some(format!("{stem}.html")), is_on_site: true, ..Self::default() }
    }

    /// Every text that may hold a private name.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let texts =
            [&mut self.title, &mut self.note, &mut self.file_name, &mut self.reproducer_name];
        texts.into_iter().flatten().chain(&mut self.filter).collect()
    }

    /// For the commands that a reader is to run. A report on standard output has no name yet.
    pub fn file_name(&self) -> &str {
        self.file_name.as_deref().unwrap_or("report.html")
    }
}
