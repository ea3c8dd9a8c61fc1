//! Open problems for people and for programs: the formats of `check`, and the parts that the site
//! shares with it.

pub mod accept;
pub mod card;
pub mod grid;
pub mod html;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod terminal;
