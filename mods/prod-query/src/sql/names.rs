//! The functions and tables that a query names.
//!
//! The lists here give an early and exact reason. What they miss, the server catches: it looks up
//! each name that may be a call, and refuses a function that is VOLATILE.

use std::collections::BTreeSet;

use super::scope;
use super::tokens::Token::{self, Group, Sign};
use crate::refusal::Refusal;

type Reason = fn(String) -> Refusal;

/// A `*` at the end stands for any text.
const FUNCTIONS: [(Reason, &str); 5] = [
    (
        Refusal::FileFunction,
        "pg_read_file* pg_read_binary_file pg_stat_file pg_ls_* pg_file_write pg_file_sync \
         pg_file_rename pg_file_unlink pg_file_read pg_file_length pg_logdir_ls pg_current_logfile \
         lo_import lo_export lo_open lo_get lo_put lo_creat lo_create lo_from_bytea lo_unlink \
         lo_truncate lo_truncate64 loread lowrite",
    ),
    (
        Refusal::RemoteConnection,
        "dblink dblink_connect dblink_connect_u dblink_exec dblink_open dblink_fetch \
         dblink_send_query dblink_get_result postgres_fdw_disconnect postgres_fdw_disconnect_all",
    ),
    (
        Refusal::ServerControl,
        "set_config pg_cancel_backend pg_terminate_backend pg_reload_conf pg_rotate_logfile* \
         pg_promote pg_switch_wal pg_wal_replay_* pg_backup_* pg_start_backup pg_stop_backup \
         pg_create_* pg_copy_* pg_drop_replication_slot pg_replication_slot_advance pg_logical_* \
         pg_advisory_* pg_try_advisory_* pg_stat_reset* pg_stat_statements_reset pg_notify \
         pg_export_snapshot pg_log_backend_memory_contexts pg_import_system_collations \
         txid_current pg_current_xact_id",
    ),
    (Refusal::SequenceWrite, "nextval setval"),
    (
        // Several of these are marked STABLE, so the server would let them through.
        Refusal::HiddenQuery,
        "query_to_xml* cursor_to_xml* table_to_xml* schema_to_xml* database_to_xml* ts_stat \
         ts_rewrite crosstab crosstab2 crosstab3 crosstab4 connectby xpath_table",
    ),
];

/// The role that a superuser takes can read these. The last two hold pieces of the others.
const SECRETS: &str = "pg_authid pg_shadow pg_user_mapping pg_user_mappings _pg_user_mappings \
    user_mapping_options pg_subscription pg_hba_file_rules pg_file_settings \
    pg_show_all_file_settings pg_statistic pg_toast_*";

/// These leave out other sessions, or blank their columns, for a role that may not see them.
const SESSIONS: &str = "pg_stat_activity pg_stat_get_activity pg_stat_get_backend_* \
    pg_stat_progress_* pg_stat_replication pg_stat_wal_receiver pg_stat_ssl pg_stat_gssapi \
    pg_stat_statements";

/// The names that the server must look into.
#[derive(Debug, Default)]
pub struct Names {
    /// Those before a bracket.
    pub called: BTreeSet<String>,
    /// Those after a dot, since PostgreSQL reads `x.f` as `f(x)` where x has no such column.
    pub dotted: BTreeSet<String>,
    /// Those after a row and a dot. Only a function that takes a row can be meant, and none in the
    /// lists here does.
    pub of_rows: BTreeSet<String>,
    pub has_pg_stats: bool,
    pub has_sessions: bool,
}

impl Names {
    pub fn check(tokens: &[Token]) -> Result<Self, Refusal> {
        let mut names = Self::default();
        names.gather(tokens, None)?;
        for name in names.called.iter().chain(&names.dotted) {
            if let Some((reason, _)) = FUNCTIONS.iter().find(|(_, list)| is_among(list, name)) {
                return Err(reason(name.clone()));
            }
        }
        Ok(names)
    }

    /// `row` is a name that is known to stand for a row here.
    fn gather(&mut self, tokens: &[Token], row: Option<&str>) -> Result<(), Refusal> {
        let (row, with_names) = (scope::only_row(tokens).or(row), scope::with_names(tokens));
        for (index, token) in tokens.iter().enumerate() {
            if let Group(inner) = token {
                self.gather(inner, row.filter(|_| !scope::may_be_query(inner)))?;
            }
            let before = tokens[..index].last();
            // After AS a name is being given, or is a type's.
            let is_given = before.is_some_and(|before| before.keyword() == "as")
                || with_names.contains(&index);
            let Some(name) = token.name().filter(|_| !is_given) else {
                continue;
            };
            if is_among(SECRETS, name) {
                return Err(Refusal::Secrets(name.to_owned()));
            }
            self.has_pg_stats |= name == "pg_stats";
            self.has_sessions |= is_among(SESSIONS, name);
            let is_of_row = match &tokens[..index] {
                [.., Sign('.'), _, _] => false,
                [.., owner, Sign('.')] => row.is_some() && owner.name() == row,
                _ => false,
            };
            match (before, tokens.get(index + 1)) {
                (_, Some(Group(_))) => _ = self.called.insert(name.to_owned()),
                _ if is_of_row => _ = self.of_rows.insert(name.to_owned()),
                (Some(Sign('.')), _) => _ = self.dotted.insert(name.to_owned()),
                _ => {}
            }
        }
        Ok(())
    }
}

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| match known.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == known,
    })
}
