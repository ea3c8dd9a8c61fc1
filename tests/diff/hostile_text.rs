//! Text from a bundle or a flag stays text, whatever reads the output.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::results_fixture::{And, ResultsFixture, check, run, time};

const HOSTILE: &str = "=1+1;@A1 </script></text><img src=x onerror=f()> \"' &amp; ]]> \x1b[2J\u{9b}\x07\
    \u{202e}\n# h1. | `c` *b* _i_ ~~s~~ [l](javascript:f()) !x.png! {html} \\";

fn fixture() -> ResultsFixture {
    let side = |id: &str, value, status| {
        let text = format!("{HOSTILE}{id}");
        let named = json!({"suite": HOSTILE, "name": HOSTILE, "params": {HOSTILE: HOSTILE}});
        let results = [
            time("a/b", value).and(named).and(json!({"unit": HOSTILE, "aggregate": HOSTILE})),
            check("a/c", status).and(json!({"reason": text})),
        ];
        run(id, 1, results).and(json!({
            "host": text, "label": text, "notes": [text], "device": {"name": text},
            "source": {"kind": "imported", "tool": text, "url": "javascript:f()"},
            "runtime": {"platform": text, "version": text},
            "run": {"command": [text]}, "environment": {HOSTILE: text},
        }))
    };
    ResultsFixture::with([side("a", 1.0, "ok"), side("b", 2.0, "failed")])
}

fn report(runs: &str) -> String {
    let text = shlex::try_quote(HOSTILE).unwrap();
    format!("report {runs} -o r.html --chart c.png --title {text} --note {text} --ticket {text}")
}

#[test]
fn html_and_its_charts_gain_no_element_and_no_link() {
    let fixture = fixture();
    for (runs, count) in [("b", 1), ("a b", 2), ("a b b", 3)] {
        fixture.output(&report(runs));
        let html = fixture.read("r.html");
        assert!(html.contains("onerror") && html.contains("<figure"));
        assert!(!html.contains("<img") && !html.contains("href=\"javascript"));
        assert_eq!([html.matches("<script").count(), html.matches("</script").count()], [count; 2]);
        assert_eq!(html.matches("<text").count(), html.matches("</text>").count());
    }
}

#[test]
fn markdown_gains_no_markup() {
    let fixture = fixture();
    for command in ["diff a b --format markdown".into(), report("a b"), report("b")] {
        let markdown = fixture.output(&command);
        let mut shown = String::new();
        for event in
            Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
        {
            match event {
                Event::Text(text) => shown += &text,
                Event::Html(_)
                | Event::InlineHtml(_)
                | Event::Start(
                    Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis | Tag::Strikethrough,
                ) => {
                    panic!("{event:?} in {markdown}")
                }
                _ => {}
            }
        }
        assert!(shown.contains("# h1. | `c` *b* _i_ ~~s~~ [l](javascript:f())"), "{shown}");
    }
}

#[test]
fn jira_gains_no_markup() {
    let fixture = fixture();
    for command in ["diff a b --format jira".into(), report("a b") + " --summary jira"] {
        let jira = fixture.output(&command);
        assert!(jira.contains(r"\# h1. \| `c` \*b\* \_i\_ \~\~s\~\~ \[l\]"), "{jira}");
        for markup in ["{html}", " !x", "<img", "\n#", r"\\"] {
            assert!(!jira.contains(markup), "{markup} in {jira}");
        }
    }
}

#[test]
fn junit_is_well_formed() {
    let xml = fixture().output("diff a b --format junit");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let count = |name| document.descendants().filter(|node| node.has_tag_name(name)).count();
    assert_eq!([count("testcase"), count("failure"), count("img")], [2, 2, 0]);
}

#[test]
fn no_cell_of_a_spreadsheet_is_a_formula() {
    let fixture = fixture();
    for command in ["diff a b --format csv", "show b --format csv"] {
        let text = fixture.output(command);
        assert!(text.contains("'=1+1"));
        for delimiter in *b",;" {
            let mut reader = csv::ReaderBuilder::new();
            let mut reader =
                reader.delimiter(delimiter).flexible(true).from_reader(text.as_bytes());
            for record in reader.records().map(Result::unwrap) {
                assert!(!record.iter().any(|cell| cell.starts_with(['=', '@'])), "{record:?}");
            }
        }
    }
}

#[test]
fn nothing_steers_the_terminal() {
    let fixture = fixture();
    fixture.write(
        "results/twice.json",
        run("t", 1, vec![check(&format!("a/{HOSTILE}"), "ok"); 2]).to_string(),
    );
    for command in ["diff a b", "show b --all", "list", "show results/twice.json", &report("a b")] {
        let outcome = fixture.run_in_colour(command);
        let output = outcome.get_output();
        let text = String::from_utf8([&*output.stdout, &output.stderr].concat()).unwrap();
        assert!(text.contains("onerror"), "{command}");
        assert!(
            !text.contains("\x1b[2J") && !text.contains(['\x07', '\u{9b}', '\u{202e}']),
            "{command}"
        );
    }
}

#[test]
fn json_keeps_the_text_as_it_is() {
    let environment = fixture().json("diff a b")["environment"].take();
    assert!(environment.as_array().unwrap().iter().any(|fact: &Value| fact["key"] == HOSTILE));
}
