//! Who a process, a pipe or a folder belongs to. An account is named by the text of its security identifier.

use super::{checked, open_process, owned, succeeded, text_at, wide};
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;
use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::*;
use windows_sys::Win32::Security::*;
use windows_sys::Win32::System::Threading::OpenProcessToken;

const MEDIUM_INTEGRITY: u32 = 0x2000;

/// # Safety
/// `sid` points to an identifier, or is null.
pub unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    if sid.is_null() {
        return Err(io::ErrorKind::NotFound.into());
    }
    let mut start = null_mut();
    // SAFETY: the text is freed after it is copied.
    unsafe {
        checked(ConvertSidToStringSidW(sid, &mut start))?;
        let text = text_at(start);
        LocalFree(start.cast());
        Ok(text)
    }
}

/// A local or domain account, or one of Entra ID.
pub fn is_account(sid: &str) -> bool {
    sid.starts_with("S-1-5-21-") || sid.starts_with("S-1-12-1-")
}

pub struct Token(pub OwnedHandle);

impl Token {
    pub fn of(pid: u32) -> io::Result<Token> {
        let (process, mut token) = (open_process(pid, 0)?, null_mut());
        // SAFETY: the process is open, and the token's handle is new.
        unsafe {
            checked(OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &mut token))?;
            owned(token).map(Token)
        }
    }

    fn sid(&self, kind: TOKEN_INFORMATION_CLASS) -> io::Result<String> {
        let mut buffer = [0u64; 16];
        let (token, size) = (self.0.as_raw_handle(), size_of_val(&buffer) as u32);
        // SAFETY: the buffer is aligned and as large as is said. Both kinds start with an identifier's address.
        unsafe {
            checked(GetTokenInformation(token, kind, buffer.as_mut_ptr().cast(), size, &mut 0))?;
            sid_text((*buffer.as_ptr().cast::<SID_AND_ATTRIBUTES>()).Sid)
        }
    }

    pub fn user(&self) -> io::Result<String> {
        self.sid(TokenUser)
    }

    /// As in a sandbox that keeps the user's account: with restricting identifiers, or at a low integrity level.
    pub fn is_confined(&self) -> bool {
        let level = self.sid(TokenIntegrityLevel).ok().and_then(|sid| sid.rsplit('-').next()?.parse::<u32>().ok());
        // SAFETY: the token is open.
        level.is_none_or(|level| level < MEDIUM_INTEGRITY) || unsafe { IsTokenRestricted(self.0.as_raw_handle()) != 0 }
    }
}

pub fn own_user() -> io::Result<String> {
    Token::of(std::process::id())?.user()
}

fn owner(get: impl FnOnce(*mut PSID, *mut PSECURITY_DESCRIPTOR) -> u32) -> io::Result<String> {
    let (mut sid, mut descriptor) = (null_mut(), null_mut());
    succeeded(get(&mut sid, &mut descriptor) as i32)?;
    // SAFETY: the identifier lies in the descriptor, which is freed after it is copied.
    unsafe {
        let text = sid_text(sid);
        LocalFree(descriptor);
        text
    }
}

pub fn owner_of(object: &impl AsRawHandle) -> io::Result<String> {
    let (handle, none) = (object.as_raw_handle(), null_mut());
    // SAFETY: the handle is open, and both answers are live locals.
    owner(|sid, descriptor| unsafe {
        GetSecurityInfo(handle, SE_KERNEL_OBJECT, OWNER_SECURITY_INFORMATION, sid, null_mut(), none, none, descriptor)
    })
}

/// This user, where no account owns the folder: it is new, an elevated program made it, or its drive keeps no owners.
pub fn owner_of_home(root: &Path) -> io::Result<String> {
    let (path, part, none) = (wide(root), OWNER_SECURITY_INFORMATION, null_mut());
    // SAFETY: the path ends in zero, and both answers are live locals.
    let found = owner(|sid, descriptor| unsafe {
        GetNamedSecurityInfoW(path.as_ptr(), SE_FILE_OBJECT, part, sid, null_mut(), none, none, descriptor)
    });
    found.ok().filter(|sid| is_account(sid)).map_or_else(own_user, Ok)
}
