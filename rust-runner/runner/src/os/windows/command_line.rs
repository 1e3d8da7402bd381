//! A Windows program gets one line, which it splits itself.

use super::shared::units_at;
use crate::launch::Launch;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use windows_sys::Win32::System::Environment::GetCommandLineW;
use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;

const QUOTE: u16 = b'"' as u16;
const BACKSLASH: u16 = b'\\' as u16;
const SPACE: u16 = b' ' as u16;
const PERCENT: u16 = b'%' as u16;
/// Follows a `%`. Together they are one `%` and an empty part of a variable, so that no `%NAME%` can form.
const AFTER_PERCENT: &str = "%cd:~,%";
const MAX_CMD_LINE: usize = 8191;

pub(super) struct CommandLine {
    pub program: PathBuf,
    pub line: Vec<u16>,
}

/// From the system, since a caller can set `SystemRoot` and `ComSpec`.
pub(super) fn system_folder() -> PathBuf {
    let mut path = [0; 260];
    // SAFETY: the buffer is as long as is said.
    let length = unsafe { GetSystemDirectoryW(path.as_mut_ptr(), path.len() as u32) };
    OsString::from_wide(&path[..length as usize]).into()
}

pub(super) fn command_line(launch: &Launch) -> io::Result<CommandLine> {
    // Windows drops dots and spaces from the end of a name, and would hand `az.cmd.` to cmd by itself.
    let program = std::path::absolute(&launch.program)?;
    let is = |extension: &str| program.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    let is_batch = is("cmd") || is("bat");
    let mut line = Vec::new();
    if is_batch {
        line.extend("cmd.exe /d /e:on /v:off /s /c \"".encode_utf16());
    }
    quote(program.as_os_str(), is_batch, &mut line);
    for arg in &launch.args {
        if is_batch && arg.as_encoded_bytes().iter().any(|byte| b"\r\n".contains(byte)) {
            return Err(io::Error::new(
                ErrorKind::InvalidInput,
                "a batch file cannot take a line break in an argument",
            ));
        }
        line.push(SPACE);
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_./:@+".contains(byte);
        let was_bare = || !is_batch && is_bare_in_own_line(arg);
        if !arg.is_empty() && (arg.as_encoded_bytes().iter().all(is_plain) || was_bare()) {
            line.extend(arg.encode_wide());
        } else {
            quote(arg, is_batch, &mut line);
        }
    }
    if !is_batch {
        return Ok(CommandLine { program, line });
    }
    line.push(QUOTE);
    if line.len() > MAX_CMD_LINE {
        return Err(io::Error::new(ErrorKind::InvalidInput, "a batch file takes at most 8191 characters of arguments"));
    }
    Ok(CommandLine { program: system_folder().join("cmd.exe"), line })
}

/// Some programs expand `*` only where it has no quotes, so a word that came without any goes on without.
fn is_bare_in_own_line(arg: &OsStr) -> bool {
    let word: Vec<_> = arg.encode_wide().collect();
    // SAFETY: the system keeps the line, which ends in zero, for the life of the process.
    let line = unsafe { units_at(GetCommandLineW()) };
    !word.iter().any(|unit| *unit <= SPACE || *unit == QUOTE)
        && line.split(|unit| *unit == SPACE).any(|own| own == word)
}

/// For a batch file a quote is doubled, since cmd would take `\"` for the end of the quotes.
fn quote(word: &OsStr, is_batch: bool, line: &mut Vec<u16>) {
    line.push(QUOTE);
    let mut backslashes = 0;
    for unit in word.encode_wide() {
        if unit == QUOTE {
            line.extend(std::iter::repeat_n(BACKSLASH, backslashes));
            line.push(if is_batch { QUOTE } else { BACKSLASH });
        }
        backslashes = if unit == BACKSLASH { backslashes + 1 } else { 0 };
        line.push(unit);
        if is_batch && unit == PERCENT {
            line.extend(AFTER_PERCENT.encode_utf16());
        }
    }
    line.extend(std::iter::repeat_n(BACKSLASH, backslashes));
    line.push(QUOTE);
}
