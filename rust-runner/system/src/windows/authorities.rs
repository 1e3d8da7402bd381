//! The CAs that Windows trusts for this user, with those of the machine and of group policy.

use super::shared::wide;
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;
use std::ffi::CStr;
use std::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::{CRYPT_E_NOT_FOUND, GetLastError, SetLastError};
use windows_sys::Win32::Security::Cryptography::*;

/// Server authentication, and any purpose.
const PURPOSES: [&CStr; 2] = [c"1.3.6.1.5.5.7.3.1", c"2.5.29.37.0"];

/// Windows can limit a root to other purposes, or turn it off by leaving it none.
fn vouches_for_servers(certificate: &CERT_CONTEXT) -> bool {
    let mut size = 0;
    // SAFETY: the first call only gives the size, and the second fills an aligned buffer of that size.
    unsafe {
        CertGetEnhancedKeyUsage(certificate, 0, null_mut(), &mut size);
        let mut buffer = vec![0u64; (size as usize + size_of::<CTL_USAGE>()).div_ceil(8)];
        let usage = buffer.as_mut_ptr().cast::<CTL_USAGE>();
        SetLastError(0);
        CertGetEnhancedKeyUsage(certificate, 0, usage, &mut size);
        match (*usage).cUsageIdentifier as usize {
            0 => GetLastError() == CRYPT_E_NOT_FOUND as u32,
            count => std::slice::from_raw_parts((*usage).rgpszUsageIdentifier, count)
                .iter()
                .any(|purpose| PURPOSES.contains(&CStr::from_ptr(purpose.cast()))),
        }
    }
}

fn certificates_in(store: &str, is_wanted: impl Fn(&CERT_CONTEXT) -> bool) -> Vec<Vec<u8>> {
    let mut found = Vec::new();
    // SAFETY: each certificate is copied before the next call frees it.
    unsafe {
        let store = CertOpenSystemStoreW(0, wide(store).as_ptr());
        if store.is_null() {
            return found;
        }
        let mut next = CertEnumCertificatesInStore(store, null());
        while let Some(certificate) = next.as_ref() {
            if is_wanted(certificate) {
                found
                    .push(std::slice::from_raw_parts(certificate.pbCertEncoded, certificate.cbCertEncoded as _).into());
            }
            next = CertEnumCertificatesInStore(store, next);
        }
        CertCloseStore(store, 0);
    }
    found
}

/// In DER.
#[napi]
pub fn trusted_roots() -> Vec<Buffer> {
    let distrusted = certificates_in("Disallowed", |_| true);
    // SAFETY: the certificate is one of an open store.
    let is_current = |root: &CERT_CONTEXT| unsafe { CertVerifyTimeValidity(null(), root.pCertInfo) == 0 };
    let roots = certificates_in("ROOT", |root| is_current(root) && vouches_for_servers(root));
    roots.into_iter().filter(|root| !distrusted.contains(root)).map(Buffer::from).collect()
}
