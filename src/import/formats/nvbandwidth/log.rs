//! What nvbandwidth prints as text.

use super::{Description, Rows, WAIVED, new_draft, whole_test};
use crate::import::draft::Draft;
use crate::import::line::{Line, excerpt};
use crate::import::matrix::Matrix;
use crate::import::text::Text;

pub fn read(text: &Text) -> impl Iterator<Item = Draft> {
    let banner = pattern!(r"^nvbandwidth Version:");
    let is_ours = |line: &Line| line.is(banner) || line.is(pattern!(r#"^[^"]*GPU ?\(column\)"#));
    text.runs(banner).filter(move |run| run.iter().any(is_ours)).map(read_run)
}

fn announced_test(line: &Line) -> Option<[&str; 1]> {
    line.fields(pattern!(r"^Running (?:benchmark |testcase )?([a-z0-9]+(?:_[a-z0-9]+)+)\.$"))
}

fn read_run(lines: &[Line]) -> Draft {
    let mut draft = new_draft();
    read_header(lines, &mut draft);
    for section in lines.chunk_by(|_, next| announced_test(next).is_none()) {
        read_test(section, &mut draft);
    }
    for line in lines {
        if let Some([name]) = line.whole_fields(pattern!(r"^Waiv(?:ing|ed) (?:\w+ )?(\w+_\w+)")) {
            draft.add(whole_test(name).skipped(WAIVED));
        }
    }
    if lines.iter().any(|line| line.is(pattern!("^&&&& PERF nvbandwidth/"))) {
        draft.note("Its perf format does not say which way a copy went; use text or JSON.".into());
    }
    draft
}

fn read_header(lines: &[Line], draft: &mut Draft) {
    let field = |pattern| lines.iter().find_map(|line| line.whole_fields::<1>(pattern));
    field(pattern!(r"^nvbandwidth Version: (\S+)")).inspect(|[version]| draft.set_version(version));
    if let Some([version]) = field(pattern!(r"^Driver Version: (\S+)")) {
        draft.set_fact("driver.version", version);
    }
    let runtime = field(pattern!(r"^CUDA Runtime Version: (?:[\d.]+ \()?(\d{4,5})\)?$"));
    runtime.and_then(|[number]| number.parse().ok()).inspect(|n| draft.set_cuda_version(*n));
    let device = pattern!(r"^(?:Process \d+ \(\S+\): )?Device \d+: (.+?)(?: \([0-9a-f:]+\))?$");
    let names = lines.iter().filter_map(|line| line.whole_fields(device).map(|[name]| name));
    draft.set_gpus(&names.collect::<Vec<_>>());
    // Since 0.7 the host's name stands between the driver and the devices.
    let host = lines.windows(3).find(|lines| {
        lines[0].is(pattern!("^Driver Version:"))
            && lines[1].is(pattern!(r"^\w[\w.-]*$"))
            && lines[2].is(pattern!("^Device 0:"))
    });
    draft.bundle.host = host.map(|lines| lines[1].flat.clone());
}

fn read_test(section: &[Line], draft: &mut Draft) {
    let announced = announced_test(&section[0]).map(|[name]| name);
    let is_description = |line: &Line| line.is(pattern!(r"GPU ?\(column\)"));
    let tables = section.chunk_by(|_, next| !is_description(next));
    let mut has_table = false;
    for table in tables.filter(|table| is_description(&table[0])) {
        has_table = true;
        // The sum names its own matrix, which an excerpt's last "Running" line may not.
        let sum = pattern!(r"^SUM (\w+?)(?:_(?:read[12]|write[12]|total))? \S");
        let summed = table.iter().find_map(|line| line.fields(sum)).map(|[name]| name);
        let name =
            summed.filter(|name| announced.is_none_or(|a| !name.starts_with(a))).or(announced);
        if name.and_then(|name| read_matrix(&name.to_ascii_lowercase(), table, draft)).is_none() {
            let number = table[0].number;
            draft.lacks(format!(
                "The matrix at line {number} lacks its figures or its test's name."
            ));
        }
    }
    let Some(name) = announced.filter(|_| !has_table) else { return };
    let waiver = section.get(1).and_then(|line| line.whole_fields(pattern!("^Waived: (.+)")));
    if let Some([reason]) = waiver {
        draft.add(whole_test(name).skipped(&excerpt(reason)));
    } else if let Some(error) = section.iter().find(|line| line.is(pattern!("ERROR|ASSERT"))) {
        draft.add(whole_test(name).failed(&excerpt(&error.flat)));
    } else {
        draft.lacks(format!("No figures were read for {}.", excerpt(name)));
    }
}

fn read_matrix(name: &str, table: &[Line], draft: &mut Draft) -> Option<()> {
    let description = Description::parse(name, &table[0].flat)?;
    let header = table.iter().position(|line| line.is(pattern!(r"^\d+(?: \d+)*$")))?;
    let columns = table[header].words().into_iter().map(String::from).collect();
    let mut matrix = Matrix::new(columns, 2..=2);
    let rows = table[header + 1..].iter().take_while(|line| !line.is(pattern!("^SUM ")));
    for line in rows.filter(|line| line.is(pattern!(r"^\d{1,4} (?:N/A|\d)"))) {
        let words = line.words();
        for (column, value) in matrix.row(words[0], &words[1..], line, draft) {
            description.add_cell(name, [words[0], &column], value, draft);
        }
    }
    let missing = matrix.missing_rows().join(", ");
    if description.rows == Rows::Gpus && !missing.is_empty() {
        draft.lacks(format!("{} has no row for GPU {missing}.", excerpt(name)));
    }
    (!matrix.is_empty()).then_some(())
}
