//! What the runner tells its caller while it works.

/// Why rounds are taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// The rounds that every case gets.
    First,
    /// More rounds of the same kind, for some of the cases.
    Further,
    /// Fresh rounds of the suspects, which are stored apart from the others.
    Confirming,
}

pub enum Notice<'a> {
    /// A sentence for the user.
    Remark(String),
    Warning(String),
    /// A variant is ready to be measured.
    Ready {
        /// `None` for a user's command.
        cases: Option<usize>,
        /// The GPU's number and name.
        gpu: Option<(usize, &'a str)>,
    },
    /// Each variant takes one turn in each round, so there are `turns` calls of an executor to come.
    RoundsBegan {
        turns: usize,
    },
    TurnBegan {
        stage: Stage,
        /// Counts from zero.
        round: usize,
        rounds: usize,
        variant: &'a str,
        cases: usize,
    },
    CaseBegan(&'a str),
    CaseEnded,
    CaseFailed {
        id: &'a str,
        reason: &'a str,
    },
    RoundsEnded,
}

pub trait Observer {
    fn notice(&self, notice: Notice);
}
