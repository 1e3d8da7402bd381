//! The batch files of az and npm only start another program. Without cmd in between, that gets any argument as it is:
//! also one with a line break, on a long line, or in a folder on a network share.

use super::process::window_flags;
use crate::launch::Launch;
use std::fs::File;
use std::io::Read;
use std::os::windows::process::CommandExt;
use std::path::{self, Path};
use std::process::Stdio;

const MAX_SCRIPT_BYTES: u64 = 4096;

/// In these, `{}` stands for what differs between copies.
const AZ: &str = r#"@IF EXIST "%~dp0\..\python.exe" (
SET AZ_INSTALLER={}
"%~dp0\..\python.exe" {} azure.cli %*
) ELSE (
echo Failed to load python executable.
exit /b 1
)"#;
const NPM: &str = r#"@ECHO OFF
SETLOCAL
SET "NODE_EXE=%~dp0\node.exe"
IF NOT EXIST "%NODE_EXE%" (
SET "NODE_EXE=node"
)
SET "NPM_PREFIX_JS=%~dp0\node_modules\npm\bin\npm-prefix.js"
SET "{}_CLI_JS=%~dp0\node_modules\npm\bin\{}-cli.js"
FOR /F "delims=" %%F IN ('CALL "%NODE_EXE%" "%NPM_PREFIX_JS%"') DO (
SET "NPM_PREFIX_{}_CLI_JS=%%F\node_modules\npm\bin\{}-cli.js"
)
IF EXIST "%NPM_PREFIX_{}_CLI_JS%" (
SET "{}_CLI_JS=%NPM_PREFIX_{}_CLI_JS%"
)
"%NODE_EXE%" "%{}_CLI_JS%" %*"#;

/// What the batch file would start, if it is one of those, line for line.
pub(super) fn without_cmd(launch: &Launch) -> Option<Launch> {
    let script = path::absolute(&launch.program).ok()?;
    script.extension().filter(|extension| extension.eq_ignore_ascii_case("cmd"))?;
    let mut text = String::new();
    File::open(&script).ok()?.take(MAX_SCRIPT_BYTES).read_to_string(&mut text).ok()?;
    text.get(..MAX_SCRIPT_BYTES as usize).is_none().then_some(())?;
    let lines: Vec<_> =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("::")).collect();
    let (text, folder) = (lines.join("\n"), script.parent()?);
    let mut direct = az(&text, folder, launch).or_else(|| npm(&text, folder, launch))?;
    direct.args.extend_from_slice(&launch.args);
    Some(direct)
}

/// The plain words that stand in the text for each `{}`.
fn blanks<'a>(pattern: &str, text: &'a str) -> Option<Vec<&'a str>> {
    let mut parts = pattern.split("{}");
    let (mut rest, mut found) = (text.strip_prefix(parts.next()?)?, Vec::new());
    for part in parts {
        let (blank, after) = rest.split_once(part)?;
        blank.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -".contains(&byte)).then_some(())?;
        found.push(blank);
        rest = after;
    }
    rest.is_empty().then_some(found)
}

fn beside(folder: &Path, program: &str, launch: &Launch) -> Option<Launch> {
    let program = Some(folder.join(program)).filter(|program| program.is_file())?;
    Some(Launch { program, name: None, args: Vec::new(), env: launch.env.clone() })
}

fn az(text: &str, folder: &Path, launch: &Launch) -> Option<Launch> {
    let [installer, flags] = blanks(AZ, text)?[..] else { return None };
    let mut python = beside(folder.parent()?, "python.exe", launch)?;
    python.set("AZ_INSTALLER", installer);
    python.args.extend(flags.split_whitespace().chain(["azure.cli"]).map(Into::into));
    Some(python)
}

/// An npm that was installed globally goes before the one that came with Node.
fn npm(text: &str, folder: &Path, launch: &Launch) -> Option<Launch> {
    let names = blanks(NPM, text)?;
    let name = ["npm", "npx"].into_iter().find(|name| names.iter().all(|each| each.eq_ignore_ascii_case(name)))?;
    let script = |root: &Path, name: &str| root.join(format!(r"node_modules\npm\bin\{name}.js"));
    let cli = |root: &Path| script(root, &format!("{name}-cli"));
    let mut node = beside(folder, "node.exe", launch)?;
    let mut ask = node.command();
    ask.arg(script(folder, "npm-prefix")).stdin(Stdio::null()).creation_flags(window_flags());
    let answer = ask.output().ok()?.stdout;
    let global = String::from_utf8_lossy(&answer).lines().last().map(|prefix| cli(Path::new(prefix)));
    node.args.push(global.filter(|cli| cli.is_file()).unwrap_or_else(|| cli(folder)).into());
    Some(node)
}
