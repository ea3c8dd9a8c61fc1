//! Finds JSON objects in a log, as real tools print them: with bare `NaN` and
//! `Infinity`, other output in between, and an end that never came.

use anyhow::Result;
use serde_json::Value;

use super::line::Line;
use super::number::figure;
use super::{formats, limits};

pub struct Object {
    pub value: Value,
    /// It broke off, and holds only the inner objects that were closed by then.
    pub is_cut: bool,
    /// The number of the line on which it starts.
    pub line: usize,
}

/// The items of an array, or none for any other value.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A number, or a string that holds one.
pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| figure(value.as_str()?.trim()))
}

/// A string as it is, a number without a needless `.0`, and any other value as JSON spells it.
pub fn spelled(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) => value.to_string().trim_end_matches(".0").into(),
        _ => value.to_string(),
    }
}

pub fn objects(lines: &[Line]) -> Result<Vec<Object>> {
    let mut scanner = Scanner::default();
    for line in lines {
        // A message on standard error, which no line of JSON resembles.
        if !pattern!(r#"^\s*(?:[a-z*]|\[[a-z])[^"{}]*[^"{},\s]\s*$"#).is_match(&line.text) {
            scanner.scan(line)?;
        }
    }
    scanner.break_off();
    Ok(scanner.objects)
}

fn is_nested(object: &Value) -> bool {
    let mut members = object.as_object().into_iter().flat_map(|members| members.values());
    members.any(|member| member.is_object() || member.is_array())
}

#[derive(Default)]
struct Scanner {
    objects: Vec<Object>,
    tokens: usize,
    first_line: usize,
    /// The current object so far, as strict JSON.
    json: String,
    /// The brackets that would close it, innermost last.
    closers: Vec<char>,
    /// Its length and closers just after the last inner object ended.
    whole: Option<(usize, Vec<char>)>,
}

/// serde_json's own limit.
const MAX_DEPTH: usize = 128;

impl Scanner {
    fn scan(&mut self, line: &Line) -> Result<()> {
        let mut rest = line.text.as_str();
        let token = pattern!(r#"^(?:"(?:[^"\\]|\\.)*"|[{}\[\]:,]|-?\d[\d.e+-]*|-?[a-z]+)"#);
        loop {
            if self.closers.is_empty() {
                let Some(start) = rest.find('{') else { return Ok(()) };
                rest = &rest[start..];
                self.first_line = line.number;
            }
            rest = rest.trim_start();
            match token.find(rest) {
                Some(found) if self.push(found.as_str()) => rest = &rest[found.end()..],
                None if rest.is_empty() => return Ok(()),
                // A string that is never closed takes the rest of the line with it.
                None if rest.starts_with('"') => {
                    self.break_off();
                    return Ok(());
                }
                _ => self.break_off(),
            }
            self.tokens += 1;
            limits::JSON_TOKENS.check(self.tokens)?;
        }
    }

    /// Whether `token` can come next. It need not be strict, because serde_json checks the result.
    fn push(&mut self, token: &str) -> bool {
        if self.json.ends_with('{') && !token.starts_with(['"', '}']) {
            return false;
        }
        match token {
            "{" | "[" if self.closers.len() == MAX_DEPTH => return false,
            "{" => self.closers.push('}'),
            "[" => self.closers.push(']'),
            "}" | "]" => return self.close(token),
            ":" | "," | "true" | "false" | "null" => {}
            _ if pattern!("^-?(?:nan|inf|infinity)$").is_match(token) => return self.push("null"),
            _ if token.trim_start_matches('-').starts_with(char::is_alphabetic) => return false,
            // Two numbers in a row must not read as one.
            _ => self.json.push(' '),
        }
        self.json.push_str(token);
        true
    }

    fn close(&mut self, token: &str) -> bool {
        if self.closers.pop_if(|closer| token.starts_with(*closer)).is_none() {
            return false;
        }
        if self.json.ends_with(',') {
            self.json.pop();
        }
        self.json.push_str(token);
        if self.closers.is_empty() {
            self.emit(false);
        } else if token == "}" {
            self.whole = Some((self.json.len(), self.closers.clone()));
        }
        true
    }

    fn break_off(&mut self) {
        let (length, closers) = self.whole.take().unwrap_or_default();
        self.json.truncate(length);
        self.json.extend(closers.iter().rev());
        self.emit(true);
    }

    fn emit(&mut self, is_cut: bool) {
        // A log may hold millions of flat objects, and few of those are a tool's results.
        if let Ok(value @ Value::Object(_)) = serde_json::from_str(&self.json)
            && (is_nested(&value) || formats::is_known(&value))
        {
            self.objects.push(Object { value, is_cut, line: self.first_line });
        }
        self.json.clear();
        self.closers.clear();
        self.whole = None;
    }
}
