//! Why a request is refused, in words that the model can act on.

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("there is no such database. Use one of: {0}.")]
    UnknownDatabase(String),
    #[error("give a purpose of 1 to {0} characters. A person reads it before they approve.")]
    Purpose(usize),
    #[error("the query is longer than {0} KiB, and a person must read all of it. Shorten it.")]
    TooLong(usize),
    #[error(
        "the query holds U+{0:04X}, which a person would not see. Remove it, or in a literal write \
         it as U&'\\+{0:06X}'."
    )]
    Invisible(u32),
    #[error("the query cannot be read: {0}. Correct it.")]
    Unreadable(&'static str),
    #[error("a U&\"…\" name hides what it names. Write the name plainly.")]
    EscapedName,
    #[error(
        "psql's backslash commands do not run here. To look at the schema, select from \
         information_schema or pg_catalog."
    )]
    PsqlCommand,
    #[error("only one statement runs at a time. Send each in a call of its own.")]
    SecondStatement,
    #[error("COPY can read and write the server's files. Use a plain SELECT: its result is CSV.")]
    Copy,
    #[error(
        "{0} is not a read. Only SELECT, WITH, VALUES, TABLE, SHOW and EXPLAIN of these run here. \
         If production must change, show the statement to a person."
    )]
    NotARead(String),
    #[error("SELECT … INTO creates a table. Remove the INTO clause.")]
    SelectInto,
    #[error("FOR UPDATE and FOR SHARE lock rows that production needs. Remove that clause.")]
    RowLock,
    #[error("{0}() reaches the server's files or large objects. Select from tables instead.")]
    FileFunction(String),
    #[error("{0}() connects to another database. Query each configured database on its own.")]
    RemoteConnection(String),
    #[error(
        "{0}() changes the server's state, which a rollback may not undo. Leave it out. Settings \
         can be read with SHOW, and activity from the pg_stat views."
    )]
    ServerControl(String),
    #[error("{0}() changes a sequence. To read one, select its last_value.")]
    SequenceWrite(String),
    #[error("{0}() runs SQL that it is given as text, unchecked. Write that query directly.")]
    HiddenQuery(String),
    #[error(
        "{0} can hold passwords or connection secrets. For logins, select from pg_roles, and for \
         statistics, from pg_stats."
    )]
    Secrets(String),
    #[error(
        "on this server the sampled values in pg_stats include passwords. Select its other \
         columns by name, such as n_distinct and null_frac, with no EXPLAIN."
    )]
    Samples,
    #[error(
        "the database marks {0}() as VOLATILE, so it may have side effects. Select the data \
         without it. If you meant a column of that name, write it with no qualifier."
    )]
    Volatile(String),
}

impl Refusal {
    /// A short name to count by.
    pub fn rule(&self) -> &'static str {
        match self {
            Self::UnknownDatabase(_) => "unknown-database",
            Self::Purpose(_) => "purpose",
            Self::TooLong(_) => "too-long",
            Self::Invisible(_) | Self::EscapedName => "hidden-text",
            Self::Unreadable(_) => "unreadable",
            Self::PsqlCommand => "psql-command",
            Self::SecondStatement => "second-statement",
            Self::Copy => "copy",
            Self::NotARead(_) | Self::SequenceWrite(_) => "write",
            Self::SelectInto => "select-into",
            Self::RowLock => "row-lock",
            Self::FileFunction(_) => "file-function",
            Self::RemoteConnection(_) => "remote-connection",
            Self::ServerControl(_) => "server-control",
            Self::HiddenQuery(_) => "hidden-query",
            Self::Secrets(_) | Self::Samples => "secrets",
            Self::Volatile(_) => "volatile-function",
        }
    }
}
