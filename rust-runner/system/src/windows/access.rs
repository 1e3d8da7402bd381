//! Accounts, and access rules in the text form (SDDL) that `src/platform/windows/access.ts` writes.

use super::shared::users::{self, is_account, sid_text};
use super::shared::{checked, succeeded, text_at, wide};
use napi_derive::napi;
use std::io;
use std::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::{HANDLE, LocalFree};
use windows_sys::Win32::Security::Authorization::*;
use windows_sys::Win32::Security::*;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

const MAX_NAME: usize = 512;

pub(super) struct Rules(PSECURITY_DESCRIPTOR);

impl Rules {
    pub fn new(text: &str) -> io::Result<Rules> {
        let (text, mut descriptor) = (wide(text), null_mut());
        let convert = ConvertStringSecurityDescriptorToSecurityDescriptorW;
        // SAFETY: the text ends in zero.
        checked(unsafe { convert(text.as_ptr(), SDDL_REVISION_1, &mut descriptor, null_mut()) })?;
        Ok(Rules(descriptor))
    }

    /// For an object that is being made, and that no child inherits.
    pub fn attributes(&self) -> SECURITY_ATTRIBUTES {
        let size = size_of::<SECURITY_ATTRIBUTES>() as u32;
        SECURITY_ATTRIBUTES { nLength: size, lpSecurityDescriptor: self.0, bInheritHandle: 0 }
    }

    pub fn apply_to(&self, object: HANDLE) -> io::Result<()> {
        // SAFETY: the descriptor is valid, and a wrong handle is only an error.
        checked(unsafe { SetKernelObjectSecurity(object, DACL_SECURITY_INFORMATION, self.0) })
    }
}

impl Drop for Rules {
    fn drop(&mut self) {
        // SAFETY: the system allocated it, and nothing else holds it.
        unsafe { LocalFree(self.0) };
    }
}

#[napi(object)]
pub struct Account {
    pub sid: String,
    pub name: String,
    /// Not a group, nor one of the system's own.
    pub is_user: bool,
}

#[napi]
pub fn own_user() -> napi::Result<String> {
    Ok(users::own_user()?)
}

/// By its name or its identifier.
#[napi]
pub fn find_account(name_or_sid: String) -> Option<Account> {
    let (given, mut sid, mut kind) = (wide(name_or_sid), [0u32; SECURITY_MAX_SID_SIZE as usize / 4], 0);
    let (mut name, mut domain) = ([0u16; MAX_NAME], [0u16; MAX_NAME]);
    let (mut size, room) = (size_of_val(&sid) as u32, || MAX_NAME as u32);
    let (sid, name, domain, mut parsed) = (sid.as_mut_ptr().cast(), name.as_mut_ptr(), domain.as_mut_ptr(), null_mut());
    // SAFETY: each buffer is a live local as long as is said, and the parsed identifier is freed after it is copied.
    unsafe {
        if ConvertStringSidToSidW(given.as_ptr(), &mut parsed) != 0 {
            CopySid(size, sid, parsed);
            LocalFree(parsed);
        } else {
            checked(LookupAccountNameW(null(), given.as_ptr(), sid, &mut size, domain, &mut room(), &mut kind)).ok()?;
        }
        checked(LookupAccountSidW(null(), sid, name, &mut room(), domain, &mut room(), &mut kind)).ok()?;
        let sid = sid_text(sid).ok()?;
        Some(Account { is_user: kind == SidTypeUser && is_account(&sid), sid, name: text_at(name) })
    }
}

#[napi]
pub fn file_rules(path: String) -> napi::Result<String> {
    let (path, parts) = (wide(path), OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION);
    let (mut found, mut start, no_sid, no_list) = (null_mut(), null_mut(), null_mut(), null_mut());
    // SAFETY: the path ends in zero, and what the system allocates is freed after it is copied.
    unsafe {
        let code =
            GetNamedSecurityInfoW(path.as_ptr(), SE_FILE_OBJECT, parts, no_sid, no_sid, no_list, no_list, &mut found);
        succeeded(code as i32)?;
        let (rules, convert) = (Rules(found), ConvertSecurityDescriptorToStringSecurityDescriptorW);
        checked(convert(rules.0, SDDL_REVISION_1, parts, &mut start, null_mut()))?;
        let text = text_at(start);
        LocalFree(start.cast());
        Ok(text)
    }
}

/// Sets the owner and the list. The file inherits nothing from then on, and what a folder holds inherits anew.
#[napi]
pub fn set_file_rules(path: String, rules: String) -> napi::Result<()> {
    let (path, rules) = (wide(path), Rules::new(&rules)?);
    let (mut owner, mut list) = (null_mut(), null_mut());
    let parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    // SAFETY: the path ends in zero, and the owner and the list lie in the descriptor, which outlives the call.
    let code = unsafe {
        checked(GetSecurityDescriptorOwner(rules.0, &mut owner, &mut 0))?;
        checked(GetSecurityDescriptorDacl(rules.0, &mut 0, &mut list, &mut 0))?;
        SetNamedSecurityInfoW(path.as_ptr(), SE_FILE_OBJECT, parts, owner, null_mut(), list, null())
    };
    Ok(succeeded(code as i32)?)
}

#[napi]
pub fn set_process_rules(rules: String) -> napi::Result<()> {
    // SAFETY: a plain query.
    Ok(Rules::new(&rules)?.apply_to(unsafe { GetCurrentProcess() })?)
}
