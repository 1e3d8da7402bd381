//! Finding another Node when the one in the launch file has been removed.

use std::env::consts::EXE_SUFFIX;
use std::io::read_to_string;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const OLDEST: [u32; 2] = [20, 19];
const SYSTEM_FOLDERS: &[&str] =
    if cfg!(windows) { &[r"C:\Program Files\nodejs"] } else { &["/opt/homebrew/bin", "/usr/local/bin", "/usr/bin"] };

/// The agent gets the vault's key, so its Node never comes from a caller's PATH.
pub fn for_agent(recorded: &Path) -> Option<PathBuf> {
    if recorded.exists() {
        return Some(recorded.to_owned());
    }
    let system = SYSTEM_FOLDERS.iter().map(|folder| node_in(Path::new(folder)));
    other_versions(recorded).unwrap_or_default().into_iter().chain(system).find(|node| is_new_enough(node))
}

/// For `cw` and the classifier, which run as the caller and can do no more than the caller can.
pub fn for_caller(recorded: &Path) -> Option<PathBuf> {
    for_agent(recorded).or_else(|| {
        let path = std::env::var_os("PATH")?;
        let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
        folders.map(|folder| node_in(&folder)).find(|node| is_new_enough(node))
    })
}

fn node_in(folder: &Path) -> PathBuf {
    folder.join(format!("node{EXE_SUFFIX}"))
}

/// Version managers and Homebrew keep a program in a folder named after a version. Newest first.
pub fn other_versions(recorded: &Path) -> Option<Vec<PathBuf>> {
    let version_of = |folder: &Path| version(folder.file_name()?.to_str()?);
    let own = recorded.ancestors().find(|folder| version_of(folder).is_some())?;
    let rest = recorded.strip_prefix(own).ok()?;
    let folders = own.parent()?.read_dir().ok()?.flatten().map(|entry| entry.path());
    let mut found: Vec<_> = folders.filter_map(|folder| Some((version_of(&folder)?, folder.join(rest)))).collect();
    found.sort();
    Some(found.into_iter().rev().map(|(_, node)| node).collect())
}

/// The major and minor number of `v22.1.0` or `22.1.0_1`.
fn version(text: &str) -> Option<[u32; 2]> {
    let mut numbers = text.trim_start_matches('v').split('.').map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??])
}

fn is_new_enough(node: &Path) -> bool {
    let mut command = Command::new(node);
    command.arg("--version").env_remove("NODE_OPTIONS").stdin(Stdio::null()).stderr(Stdio::null());
    let Ok(mut child) = command.stdout(Stdio::piped()).spawn() else { return false };
    let printed = child.stdout.take().and_then(|output| read_to_string(output).ok());
    // The wait fails if the caller ignores SIGCHLD, which does no harm.
    let _ = child.wait();
    printed.and_then(|text| version(&text)).is_some_and(|found| found >= OLDEST)
}
