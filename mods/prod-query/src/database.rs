//! A configured database, and how psql reaches it.

use std::fmt;

use serde::Deserialize;
use serde_json::json;

use crate::sql::Query;

/// VOLATILE only because their results vary. Each reads, and none reads a file of its caller's choice.
const HARMLESS: &str = "\
    random random_normal array_sample array_shuffle gen_random_uuid uuid_generate_v4 uuidv4 uuidv7 \
    clock_timestamp timeofday current_query bernoulli system system_rows system_time \
    pg_database_size pg_indexes_size pg_relation_size pg_table_size pg_tablespace_size \
    pg_total_relation_size pg_partition_ancestors pg_partition_tree pg_sequence_last_value \
    pg_blocking_pids pg_safe_snapshot_blocking_pids pg_lock_status pg_notification_queue_usage \
    pg_is_in_recovery pg_is_wal_replay_paused pg_get_wal_replay_pause_state pg_jit_available \
    pg_current_wal_lsn pg_current_wal_flush_lsn pg_current_wal_insert_lsn pg_last_wal_receive_lsn \
    pg_last_wal_replay_lsn pg_last_xact_replay_timestamp pg_last_committed_xact \
    pg_xact_commit_timestamp pg_xact_status txid_status pg_control_checkpoint pg_control_init \
    pg_control_recovery pg_control_system pg_collation_actual_version \
    pg_database_collation_actual_version pg_stat_statements pg_stat_statements_info";

#[derive(Deserialize)]
pub struct Database {
    ssh: Option<String>,
    container: Option<String>,
    host: Option<String>,
    port: Option<u16>,
    user: String,
    database: String,
    allow_functions: Vec<String>,
}

impl Database {
    /// The command line, as the template in `mod.toml` has it. The host quotes it for ssh.
    pub fn command(&self) -> Vec<String> {
        let port = self.port.map(|port| port.to_string());
        let mut words = Vec::new();
        if let Some(destination) = &self.ssh {
            words.extend(["ssh", "-T", "-o", "BatchMode=yes"]);
            words.extend(["-o", "ConnectTimeout=10", destination]);
        }
        if let Some(container) = &self.container {
            words.extend(["docker", "exec", "-i", container]);
        }
        words.extend(["psql", "-X", "-q", "-w", "-A", "-t"]);
        words.extend(["-v", "ON_ERROR_STOP=1"]);
        words.extend(self.host.iter().flat_map(|host| ["-h", host]));
        words.extend(port.iter().flat_map(|port| ["-p", port]));
        words.extend(["-U", &self.user, "-d", &self.database]);
        words.into_iter().map(String::from).collect()
    }

    /// What psql reads. The query is in it as hex, so no quote in it can end anything, and psql
    /// finds no backslash command or variable in it.
    pub fn script(&self, query: &Query) -> String {
        let allowed = self.allow_functions.iter().map(String::as_str);
        let request = json!({
            "sql": query.text(),
            "called": query.names().called,
            "dotted": query.names().dotted,
            "of_rows": query.names().of_rows,
            "has_pg_stats": query.names().has_pg_stats,
            "has_sessions": query.names().has_sessions,
            "caveats": crate::answer::caveats(query.text()),
            "harmless": Vec::from_iter(HARMLESS.split(' ').chain(allowed)),
        });
        include_str!("script.sql").replace("<request>", &hex::encode(request.to_string()))
    }
}

/// Where the query would run, for the person who approves it.
impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} as {}", self.database, self.user)?;
        let port = self.port.map(|port| port.to_string());
        let way = [
            ("host", &self.host),
            ("port", &port),
            ("container", &self.container),
            ("ssh", &self.ssh),
        ];
        for (label, value) in way {
            if let Some(value) = value {
                write!(f, ", {label} {value}")?;
            }
        }
        Ok(())
    }
}
