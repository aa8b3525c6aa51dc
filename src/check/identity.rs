//! What must match to resume a checkpoint or to join a cluster. The names here are part of the checkpoint format.

use super::request::Request;
use crate::search::Identity;
use crate::source::Source;

/// Who has to agree on a setting.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    /// It shapes a search, so the sittings that share a checkpoint must agree, and so must a cluster.
    Search,
    /// It shapes only the rest of the report, so the processes of a cluster must agree.
    Command,
}

/// Of the search of one system in one run.
pub fn of_search(source: &Source, request: &Request, constants: &[(String, i64)], system: &str) -> Identity {
    let mut identity = settings(source, request, Scope::Search);
    identity.set("system", system);
    request.clauses_of(system).inspect(|clauses| identity.set("list of clauses", clauses.join(" ")));
    for (name, value) in constants {
        identity.set(&format!("constant {name}"), value);
    }
    identity
}

/// Of all that a command reports.
#[cfg(feature = "cluster")]
pub fn of_command(source: &Source, request: &Request) -> Identity {
    let mut identity = settings(source, request, Scope::Command);
    identity.set("version", env!("CARGO_PKG_VERSION"));
    for define in &request.defines {
        identity.set(&format!("constant {}", define.name), format!("{:?}", define.values));
    }
    identity
}

fn settings(source: &Source, request: &Request, scope: Scope) -> Identity {
    // Every field is named, so that a new one does not compile until it is placed.
    let Request {
        find,
        symmetry,
        reduce,
        deadlock,
        coverage,
        names,
        all,
        nondet,
        sample,
        max_states,
        checkpoints,
        // The callers add the constants.
        defines: _,
        // No flag sets these together with a checkpoint or a cluster.
        method: _,
        max_depth: _,
        search: _,
        // These may differ from host to host, and from sitting to sitting.
        engine: _,
        tier: _,
        threads: _,
        timeout: _,
        memory: _,
        disk: _,
        peers: _,
        graph_limit: _,
        recorded: _,
        show: _,
        profile: _,
    } = request;
    let given = |is_given: bool| is_given.then(|| "given".to_owned());
    let settings = [
        (Scope::Search, "specification", Some(fingerprint(source))),
        (Scope::Search, "formula of --find", find.clone()),
        (Scope::Search, "type of --symmetry", symmetry.iter().cloned().reduce(|all, name| format!("{all},{name}"))),
        // Another version may leave out other steps, and half of each search would be neither.
        (Scope::Search, "flag --reduce", reduce.then(|| format!("given to version {}", env!("CARGO_PKG_VERSION")))),
        (Scope::Search, "flag --deadlock", given(*deadlock)),
        (Scope::Search, "flag --coverage", given(*coverage)),
        (Scope::Command, "list of names", Some(format!("[{}]", names.join(" ")))),
        (Scope::Command, "flag --all", given(*all)),
        (Scope::Command, "flag --nondet", given(*nondet)),
        (Scope::Command, "flag --checkpoint", given(checkpoints.is_some())),
        (Scope::Command, "flag --max-states", max_states.map(|most| most.to_string())),
        (Scope::Command, "flag --sample", sample.map(|sample| format!("{} with seed {}", sample.count, sample.seed))),
    ];
    let mut identity = Identity::default();
    for (_, name, value) in settings.into_iter().filter(|(needed_by, ..)| *needed_by <= scope) {
        value.inspect(|value| identity.set(name, value));
    }
    identity
}

/// Names the text of a file and its imports, whatever their line ends. It is 64-bit FNV-1a, which checkpoints rely on.
fn fingerprint(source: &Source) -> String {
    let imported = source.imported().iter().flat_map(|file| ["\0", source.text(file.piece)]);
    let texts = [source.text(source.file().span)].into_iter().chain(imported);
    let bytes = texts.flat_map(str::bytes).filter(|&byte| byte != b'\r');
    let hash =
        bytes.fold(0xCBF2_9CE4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3));
    format!("the text with checksum {hash:016x}")
}
