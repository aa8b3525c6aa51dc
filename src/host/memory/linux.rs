//! The figures of memory from `/proc` and from control groups. Another Unix gives only how much is installed.

#![allow(unsafe_code)]

use std::fs;
use std::path::Path;

pub fn resident() -> Option<u64> {
    Some(number_in(Path::new("/proc/self/status"), "RssAnon:")? * 1024)
}

pub fn available() -> Option<u64> {
    let machine = number_in(Path::new("/proc/meminfo"), "MemAvailable:").map(|kib| kib * 1024).or_else(installed);
    let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    machine.into_iter().chain(left_in_groups(Path::new("/sys/fs/cgroup"), &memberships)).min()
}

/// The names of a control group's files, in one version of the interface.
struct Interface {
    directory: &'static str,
    limits: &'static [&'static str],
    usage: &'static str,
    /// The lines of `memory.stat` for what the kernel frees before it kills.
    reclaimable: &'static [&'static str],
}

const VERSION_1: Interface = Interface {
    directory: "memory",
    limits: &["memory.limit_in_bytes"],
    usage: "memory.usage_in_bytes",
    reclaimable: &["total_active_file ", "total_inactive_file "],
};

const VERSION_2: Interface = Interface {
    directory: "",
    limits: &["memory.max", "memory.high"],
    usage: "memory.current",
    reclaimable: &["active_file ", "inactive_file ", "slab_reclaimable "],
};

impl Interface {
    fn left_in(&self, group: &Path) -> Option<u64> {
        let limit = self.limits.iter().filter_map(|file| number_in(&group.join(file), "")).min()?;
        let statistics = fs::read_to_string(group.join("memory.stat")).unwrap_or_default();
        let reclaimable = self.reclaimable.iter().filter_map(|label| number_after(&statistics, label)).sum();
        let used = number_in(&group.join(self.usage), "").unwrap_or(0).saturating_sub(reclaimable);
        // A group that looks full can still run a small job.
        Some(limit.saturating_sub(used).max((limit / 64).min(32 << 20)))
    }
}

/// The least that is left in the groups that `/proc/self/cgroup` lists, and in those above them.
fn left_in_groups(root: &Path, memberships: &str) -> Option<u64> {
    let left = memberships.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let interface = match controllers {
            "" => VERSION_2,
            _ if controllers.split(',').any(|name| name == "memory") => VERSION_1,
            _ => return None,
        };
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        groups.filter_map(|group| interface.left_in(&root.join(interface.directory).join(group))).min()
    });
    left.min()
}

fn number_in(file: &Path, label: &str) -> Option<u64> {
    number_after(&fs::read_to_string(file).ok()?, label)
}

/// The number that follows `label` at the start of a line. A word such as `max` is none.
fn number_after(text: &str, label: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

fn installed() -> Option<u64> {
    // SAFETY: `sysconf` takes no pointer and only reads a setting.
    let [pages, size] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    u64::try_from(pages).ok()?.checked_mul(u64::try_from(size).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left(memberships: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        left_in_groups(root.path(), memberships)
    }

    #[test]
    fn what_others_use_of_a_group_is_not_free_but_its_file_cache_is() {
        let statistics = "anon 300\ninactive_file 150\nactive_file 50\n";
        let files = [("a/memory.max", "1000\n"), ("a/memory.current", "500\n"), ("a/memory.stat", statistics)];
        assert_eq!(left("0::/a\n", &files), Some(700));
        let files = [
            ("memory/a/memory.limit_in_bytes", "1000\n"),
            ("memory/a/memory.usage_in_bytes", "500\n"),
            ("memory/a/memory.stat", "inactive_file 1\ntotal_inactive_file 100\n"),
        ];
        assert_eq!(left("5:pids:/b\n4:cpu,memory:/a\n", &files), Some(600));
    }

    #[test]
    fn the_tightest_limit_above_the_process_counts() {
        let files = [("a/b/memory.max", "900\n"), ("a/memory.max", "max\n"), ("a/memory.high", "800\n")];
        assert_eq!(left("0::/a/b\n", &files), Some(800));
        assert_eq!(left("0::/a\n", &[("a/memory.max", "max\n"), ("a/memory.current", "5\n")]), None);
    }
}
