//! Credential Manager. Values are UTF-8, as gh writes its own.

use super::shared::{checked, wide};
use napi_derive::napi;
use std::io;
use std::ptr::null_mut;
use windows_sys::Win32::Foundation::ERROR_NOT_FOUND;
use windows_sys::Win32::Security::Credentials::*;

fn was_found(result: i32) -> io::Result<bool> {
    match checked(result) {
        Err(error) if error.raw_os_error() == Some(ERROR_NOT_FOUND as i32) => Ok(false),
        result => result.map(|()| true),
    }
}

#[napi]
pub fn read_credential(target: String) -> napi::Result<Option<String>> {
    let (target, mut found) = (wide(target), null_mut());
    // SAFETY: the record holds a value of the size that it states, and is freed after that is copied.
    unsafe {
        if !was_found(CredReadW(target.as_ptr(), CRED_TYPE_GENERIC, 0, &mut found))? {
            return Ok(None);
        }
        let (start, size) = ((*found).CredentialBlob, (*found).CredentialBlobSize as usize);
        let bytes = if size == 0 { &[] } else { std::slice::from_raw_parts(start, size) };
        let value = String::from_utf8_lossy(bytes).into_owned();
        CredFree(found.cast());
        Ok(Some(value))
    }
}

#[napi]
pub fn write_credential(target: String, account: String, mut value: String) -> napi::Result<()> {
    let (mut target, mut account) = (wide(target), wide(account));
    let credential = CREDENTIALW {
        Type: CRED_TYPE_GENERIC,
        TargetName: target.as_mut_ptr(),
        UserName: account.as_mut_ptr(),
        CredentialBlob: value.as_mut_ptr(),
        CredentialBlobSize: value.len() as u32,
        Persist: CRED_PERSIST_LOCAL_MACHINE,
        ..CREDENTIALW::default()
    };
    // SAFETY: all that the record points to outlives the call.
    Ok(checked(unsafe { CredWriteW(&credential, 0) })?)
}

#[napi]
pub fn delete_credential(target: String) -> napi::Result<bool> {
    let target = wide(target);
    // SAFETY: the name ends in zero.
    Ok(was_found(unsafe { CredDeleteW(target.as_ptr(), CRED_TYPE_GENERIC, 0) })?)
}
