//! Dates, from a file or from `--date`.

use anyhow::{Context, Result};
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};

/// A moment, and whether its time zone was known. Without one it is read as UTC.
#[derive(Clone, Copy)]
pub struct Date {
    pub moment: DateTime<Utc>,
    pub has_zone: bool,
}

/// The value of `--date`.
pub fn parse(text: &str) -> Result<DateTime<Utc>> {
    let date = year_first(text.trim());
    Ok(date.context("write it as 2026-03-01 or 2026-03-01T10:15:00+01:00")?.moment)
}

/// Only year-first dates are read, because 01/02/2026 is two different days.
pub fn year_first(text: &str) -> Option<Date> {
    if let Ok(moment) = text.parse::<DateTime<Utc>>() {
        return Some(Date { moment, has_zone: true });
    }
    let layouts = ["%Y-%m-%d %T%.f", "%Y-%m-%dT%T%.f", "%Y-%m-%d %R", "%Y-%m-%dT%R", "%Y/%m/%d-%T"];
    let day = || Some(text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN));
    let local = layouts.iter().find_map(|layout| NaiveDateTime::parse_from_str(text, layout).ok());
    let local = local.or_else(day).filter(|_| pattern!(r"^\d{4}").is_match(text))?;
    Some(Date { moment: local.and_utc(), has_zone: false })
}

/// What `date` prints, with which job scripts start their logs. Its zone names are not unique.
pub fn from_date_command(line: &str) -> Option<Date> {
    let shape = pattern!(r"^([a-z]{3} \w+ \w+ \d\d:\d\d:\d\d) ([a-z]{3,5}) (\d{4})$");
    let (_, [day_and_time, zone, year]) = shape.captures(line)?.extract();
    let text = format!("{day_and_time} {year}");
    let layouts = ["%a %b %d %T %Y", "%a %d %b %T %Y"];
    let local = layouts.iter().find_map(|layout| NaiveDateTime::parse_from_str(&text, layout).ok());
    Some(Date { moment: local?.and_utc(), has_zone: ["UTC", "GMT"].contains(&zone) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_is_applied_and_an_ambiguous_order_is_refused() {
        let moment = parse("2022-09-02T16:11:56-05:00").unwrap();
        assert_eq!(moment.to_string(), "2022-09-02 21:11:56 UTC");
        assert_eq!(parse("2026-03-01").unwrap().to_string(), "2026-03-01 00:00:00 UTC");
        assert!(parse("01/02/2026").is_err() && parse("01-02-03").is_err());
    }

    #[test]
    fn the_date_command_is_read_in_both_orders() {
        for line in ["Sun 1 Mar 10:15:00 UTC 2026", "Sun Mar 1 10:15:00 UTC 2026"] {
            let date = from_date_command(line).unwrap();
            assert_eq!(date.moment.to_string(), "2026-03-01 10:15:00 UTC");
        }
    }
}
