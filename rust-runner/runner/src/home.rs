//! Where the runner finds its home: from its own location, never from inherited variables.

use crate::agent::Refusal;
use crate::launch::Launch;
use crate::node;
use serde::Deserialize;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub struct Home {
    pub root: PathBuf,
    /// The folder of this binary, which also holds the agent.
    pub build: PathBuf,
    /// The Node that ran npm's `cw`, in a home that may have no launch file yet.
    node: Option<PathBuf>,
    /// The home that holds this binary, whose launch file says how to start Node.
    own_root: PathBuf,
}

/// Written by `src/home/launch-file.ts`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LaunchFile {
    pub node: PathBuf,
    cli: Vec<PathBuf>,
    known_builds: Option<Vec<String>>,
    pub tools: HashMap<String, Tool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    pub path: PathBuf,
    pub local_verbs: Vec<String>,
}

/// `build.json`, which `scripts/build.mjs` writes.
#[derive(Deserialize)]
struct Build {
    id: String,
    #[serde(default)]
    bytes: u64,
}

impl Build {
    /// Nothing for what an interrupted install left, as `isWholeBuild` in `src/harden/runtime.ts` tells it.
    fn holding(entry: &Path) -> Option<Build> {
        let build: Build = serde_json::from_slice(&std::fs::read(entry.with_file_name("build.json")).ok()?).ok()?;
        let counts = |name: &str| !name.ends_with(".node") && !name.ends_with(".cache") && name != "build.json";
        let files =
            entry.parent()?.read_dir().ok()?.flatten().filter(|file| counts(&file.file_name().to_string_lossy()));
        let bytes: u64 = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
        (bytes >= build.bytes && entry.with_file_name("system.node").exists()).then_some(build)
    }
}

impl LaunchFile {
    /// A new build in the package's place under another version, or else the package, or else the home's copy.
    fn entry(&self) -> Option<PathBuf> {
        let (home_copy, package) = self.cli.split_last()?;
        let upgrade = self.known_builds.as_ref().and_then(|known| {
            let is_new = |entry: &PathBuf| Build::holding(entry).is_some_and(|build| !known.contains(&build.id));
            node::other_versions(package.first()?)?.into_iter().find(is_new)
        });
        let installed = || package.iter().find(|entry| Build::holding(entry).is_some()).cloned();
        upgrade.or_else(installed).into_iter().chain([home_copy.clone()]).find(|entry| entry.exists())
    }
}

impl Home {
    /// The build is `$CW_HOME/runtime/BUILD`.
    pub fn of_this_binary() -> Option<Home> {
        let build = crate::os::build_folder()?;
        let root = build.ancestors().take(3).last()?.to_owned();
        Some(Home { own_root: PathBuf::clone(&root), root, build, node: None })
    }

    pub fn with_root(self, root: &OsStr) -> Home {
        Home { root: root.into(), ..self }
    }

    /// `cw` serves the home that CW_HOME names, wherever it was started from. Shims and hooks serve only their own.
    pub fn or_named_in_environment(self) -> Home {
        match std::env::var_os("CW_HOME").and_then(|root| std::path::absolute(root).ok()) {
            Some(root) => Home { root, ..self },
            None => self,
        }
    }

    pub fn with_node(self, node: &OsStr) -> Home {
        Home { node: Some(node.into()), ..self }
    }

    pub fn launch_file(&self) -> Option<LaunchFile> {
        if let Some(node) = self.node.clone() {
            return Some(LaunchFile { node, cli: vec![self.build.join("cli.cjs")], ..LaunchFile::default() });
        }
        serde_json::from_slice(&std::fs::read(self.own_root.join("launch.json")).ok()?).ok()
    }

    /// `cw` with these arguments, for this home.
    pub fn cli(&self, args: Vec<OsString>) -> Result<Launch, Refusal> {
        let damaged = || Refusal::broken("launch.json is missing or damaged");
        let file = self.launch_file().ok_or_else(damaged)?;
        let entry = file.entry().ok_or_else(damaged)?;
        let node = node::for_caller(&file.node).ok_or_else(Refusal::no_node)?;
        let mut launch = Launch::new(node, [entry.into()].into_iter().chain(args).collect());
        launch.set("CW_HOME", &self.root);
        Ok(launch)
    }
}
