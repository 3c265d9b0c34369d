//! How full the server's disk is.

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Disk {
    pub ssh: String,
    pub path: String,
    /// The percentage that raises the band.
    pub threshold: u8,
}

impl Disk {
    /// In batch mode ssh fails where it would ask for a password, or about a new host.
    pub fn ssh_arguments(&self) -> impl Iterator<Item = &str> {
        let options = ["-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=10"];
        options
            .into_iter()
            .chain([&self.ssh, "df", "-P", &self.path])
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Reading {
    /// The first is still to come.
    #[default]
    Awaited,
    /// The last one failed.
    Unknown,
    Percent(u8),
}

impl Reading {
    /// Reads what `df -P` printed. A name may hold spaces, and a login script may print lines of
    /// its own, so the capacity is known by the three sizes before it.
    pub fn of(report: &str) -> Self {
        let capacity = |line: &str| {
            let fields: Vec<_> = line.split_whitespace().collect();
            fields
                .array_windows()
                .find_map(|[sizes @ .., capacity]: &[&str; 4]| {
                    let are_sizes = sizes.iter().all(|size| size.parse::<i64>().is_ok());
                    capacity
                        .strip_suffix('%')?
                        .parse()
                        .ok()
                        .filter(|_| are_sizes)
                })
        };
        let found = report.lines().rev().find_map(capacity);
        found.map_or(Self::Unknown, Self::Percent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_capacity_is_found_among_banners_and_spaced_names() {
        let report = "Load: 12%\nFilesystem 1024-blocks Used Available Capacity Mounted on\n\
                      //nas/100% mine 1000 1010 -10 101% /mnt/my disk 5%\n";
        assert_eq!(Reading::of(report), Reading::Percent(101));
    }

    #[test]
    fn a_report_with_no_capacity_is_unknown() {
        assert_eq!(Reading::of("proc 0 0 0 - /proc"), Reading::Unknown);
        assert_eq!(Reading::of("Usage of /: 12%"), Reading::Unknown);
    }
}
