//! The user's registry values, known folders and shortcuts.

use super::shared::{succeeded, wide};
use napi_derive::napi;
use std::ffi::c_void;
use std::io;
use std::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::ERROR_FILE_NOT_FOUND;
use windows_sys::Win32::System::Com::{CLSCTX_INPROC_SERVER, CoCreateInstance, CoInitializeEx};
use windows_sys::Win32::System::Registry::*;
use windows_sys::Win32::UI::Shell::{SHGetFolderPathW, ShellLink};
use windows_sys::Win32::UI::WindowsAndMessaging::*;
use windows_sys::core::GUID;

const BROADCAST_PATIENCE_MS: u32 = 500;
const SHELL_LINK: GUID = GUID::from_u128(0x000214f9_0000_0000_c000_000000000046);
const PERSIST_FILE: GUID = GUID::from_u128(0x0000010b_0000_0000_c000_000000000046);

#[napi(object)]
pub struct RegistryText {
    pub text: String,
    /// Whether `%NAME%` in it stands for a variable.
    pub expands: bool,
}

fn up_to_zero(units: &[u16]) -> String {
    String::from_utf16_lossy(units.split(|unit| *unit == 0).next().unwrap_or_default())
}

#[napi]
pub fn read_registry(key: String, name: String, of_machine: bool) -> napi::Result<Option<RegistryText>> {
    let (key, name) = (wide(key), wide(name));
    let root = if of_machine { HKEY_LOCAL_MACHINE } else { HKEY_CURRENT_USER };
    let flags = RRF_RT_REG_SZ | RRF_RT_REG_EXPAND_SZ | RRF_NOEXPAND;
    let (mut units, mut kind) = (vec![0u16; 1 << 16], 0);
    let (buffer, mut size) = (units.as_mut_ptr().cast(), size_of_val(&units[..]) as u32);
    // SAFETY: the names end in zero, and the buffer is as large as is said.
    match unsafe { RegGetValueW(root, key.as_ptr(), name.as_ptr(), flags, &mut kind, buffer, &mut size) } {
        ERROR_FILE_NOT_FOUND => return Ok(None),
        code => succeeded(code as i32)?,
    }
    Ok(Some(RegistryText { text: up_to_zero(&units), expands: kind == REG_EXPAND_SZ }))
}

/// Sets or deletes a value of the user's, and has Explorer read the environment again for what it starts next.
#[napi]
pub fn write_registry(key: String, name: String, value: Option<RegistryText>) -> napi::Result<()> {
    let (key, name, topic) = (wide(key), wide(name), wide("Environment"));
    // SAFETY: every text ends in zero and outlives its call.
    unsafe {
        succeeded(match value {
            None => RegDeleteKeyValueW(HKEY_CURRENT_USER, key.as_ptr(), name.as_ptr()),
            Some(RegistryText { text, expands }) => {
                let (text, kind) = (wide(text), if expands { REG_EXPAND_SZ } else { REG_SZ });
                let size = size_of_val(&text[..]) as u32;
                RegSetKeyValueW(HKEY_CURRENT_USER, key.as_ptr(), name.as_ptr(), kind, text.as_ptr().cast(), size)
            }
        } as i32)?;
        let (topic, patience) = (topic.as_ptr() as isize, BROADCAST_PATIENCE_MS);
        SendMessageTimeoutW(HWND_BROADCAST, WM_SETTINGCHANGE, 0, topic, SMTO_ABORTIFHUNG, patience, null_mut());
    }
    Ok(())
}

/// By its CSIDL. OneDrive or a domain may have moved it.
#[napi]
pub fn known_folder(id: i32) -> napi::Result<String> {
    const NEED_NOT_EXIST: i32 = 0x4000;
    let mut path = [0; 260];
    // SAFETY: the buffer has the length that the call asks for.
    succeeded(unsafe { SHGetFolderPathW(null_mut(), id | NEED_NOT_EXIST, null_mut(), 0, path.as_mut_ptr()) })?;
    Ok(up_to_zero(&path))
}

struct ComObject(*mut c_void);

impl ComObject {
    /// # Safety
    /// The method at that place in the object's table takes these arguments, or only the first of them.
    unsafe fn call(&self, place: usize, first: usize, second: usize) -> io::Result<()> {
        type Method = unsafe extern "system" fn(*mut c_void, usize, usize) -> i32;
        // SAFETY: as the caller promises.
        succeeded(unsafe { (*(*self.0.cast::<*const Method>()).add(place))(self.0, first, second) }.min(0))
    }
}

impl Drop for ComObject {
    fn drop(&mut self) {
        const RELEASE: usize = 2;
        // SAFETY: every object has it.
        let _ = unsafe { self.call(RELEASE, 0, 0) };
    }
}

/// Its console window starts minimised.
#[napi]
pub fn write_shortcut(path: String, program: String, arguments: String) -> napi::Result<()> {
    const QUERY_INTERFACE: usize = 0;
    const SET_ARGUMENTS: usize = 11;
    const SET_SHOW_COMMAND: usize = 15;
    const SET_PATH: usize = 20;
    const SAVE: usize = 6;
    let [path, program, arguments] = [path, program, arguments].map(wide);
    let (mut link, mut file, persist_file) = (null_mut(), null_mut(), PERSIST_FILE);
    // SAFETY: the places are those of IShellLinkW and IPersistFile, and every text outlives its call.
    unsafe {
        CoInitializeEx(null(), 0);
        succeeded(CoCreateInstance(&ShellLink, null_mut(), CLSCTX_INPROC_SERVER, &SHELL_LINK, &mut link))?;
        let link = ComObject(link);
        link.call(SET_PATH, program.as_ptr() as usize, 0)?;
        link.call(SET_ARGUMENTS, arguments.as_ptr() as usize, 0)?;
        link.call(SET_SHOW_COMMAND, SW_SHOWMINNOACTIVE as usize, 0)?;
        link.call(QUERY_INTERFACE, &raw const persist_file as usize, &raw mut file as usize)?;
        Ok(ComObject(file).call(SAVE, path.as_ptr() as usize, 1)?)
    }
}
