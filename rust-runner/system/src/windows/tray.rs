//! The icon in the notification area, with its menu and its balloon.

use super::shared::wide;
use napi::bindgen_prelude::{Buffer, Function};
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi_derive::napi;
use std::ptr::{null, null_mut};
use std::sync::{Mutex, OnceLock, mpsc};
use windows_sys::Win32::Foundation::{HWND, LPARAM, LRESULT, POINT, WPARAM};
use windows_sys::Win32::UI::Shell::*;
use windows_sys::Win32::UI::WindowsAndMessaging::*;

const FROM_ICON: u32 = WM_APP;

#[napi(object)]
#[derive(Clone)]
pub struct TrayItem {
    pub key: String,
    pub label: String,
}

struct Shown {
    window: usize,
    icon: usize,
    status: String,
    menu: Vec<TrayItem>,
}

static SHOWN: Mutex<Shown> = Mutex::new(Shown { window: 0, icon: 0, status: String::new(), menu: Vec::new() });
static ON_CLICK: OnceLock<Box<dyn Fn(String) + Send + Sync>> = OnceLock::new();

fn fill(field: &mut [u16], text: &str) {
    let room = field.len() - 1;
    field[..room].iter_mut().zip(text.encode_utf16()).for_each(|(place, unit)| *place = unit);
}

fn tell_shell(action: u32, change: impl FnOnce(&mut NOTIFYICONDATAW)) -> bool {
    let mut data = NOTIFYICONDATAW {
        cbSize: size_of::<NOTIFYICONDATAW>() as u32,
        uFlags: NIF_MESSAGE | NIF_ICON | NIF_TIP,
        uCallbackMessage: FROM_ICON,
        ..NOTIFYICONDATAW::default()
    };
    {
        let shown = SHOWN.lock().unwrap();
        (data.hWnd, data.hIcon) = (shown.window as HWND, shown.icon as HICON);
        fill(&mut data.szTip, &shown.status);
    }
    change(&mut data);
    // SAFETY: the record is a live local that states its size.
    unsafe { Shell_NotifyIconW(action, &data) != 0 }
}

/// The key of the item that was chosen.
fn choose_from_menu(window: HWND) -> Option<String> {
    let items = SHOWN.lock().unwrap().menu.clone();
    let mut at = POINT::default();
    // SAFETY: the menu copies each label, and is destroyed after its last use.
    let chosen = unsafe {
        let menu = CreatePopupMenu();
        for (index, item) in items.iter().enumerate() {
            AppendMenuW(menu, MF_STRING, index + 1, wide(item.label.replace('&', "&&")).as_ptr());
        }
        GetCursorPos(&mut at);
        // Otherwise a click elsewhere would not close the menu.
        SetForegroundWindow(window);
        let chosen = TrackPopupMenu(menu, TPM_RETURNCMD | TPM_NONOTIFY, at.x, at.y, 0, window, null());
        DestroyMenu(menu);
        chosen as usize
    };
    Some(items.get(chosen.checked_sub(1)?)?.key.clone())
}

unsafe extern "system" fn on_message(window: HWND, message: u32, word: WPARAM, long: LPARAM) -> LRESULT {
    let clicked = match (message, long as u32) {
        (FROM_ICON, WM_LBUTTONUP | NIN_BALLOONUSERCLICK) => Some(String::new()),
        (FROM_ICON, WM_RBUTTONUP) => choose_from_menu(window),
        _ => None,
    };
    if let (Some(key), Some(on_click)) = (clicked, ON_CLICK.get()) {
        on_click(key);
    }
    // SAFETY: passes on what the system gave.
    unsafe { DefWindowProcW(window, message, word, long) }
}

/// `on_click` gets an item's key, or an empty one for the icon or the balloon. A process has one tray.
#[napi]
pub fn open_tray(on_click: Function<String, ()>) -> napi::Result<()> {
    let on_click = on_click.build_threadsafe_function().build()?;
    let _ = ON_CLICK.set(Box::new(move |key| {
        on_click.call(key, ThreadsafeFunctionCallMode::NonBlocking);
    }));
    let (made, window) = mpsc::channel();
    std::thread::spawn(move || {
        let name = wide("CmdWardenTray");
        let class = WNDCLASSW { lpfnWndProc: Some(on_message), lpszClassName: name.as_ptr(), ..WNDCLASSW::default() };
        let (name, none, mut message) = (name.as_ptr(), null_mut(), MSG::default());
        // SAFETY: the class's name and the message outlive the loop.
        unsafe {
            RegisterClassW(&class);
            let _ = made.send(CreateWindowExW(0, name, name, 0, 0, 0, 0, 0, none, none, none, null()) as usize);
            while GetMessageW(&mut message, null_mut(), 0, 0) > 0 {
                DispatchMessageW(&message);
            }
        }
    });
    let window = window.recv().unwrap_or_default();
    SHOWN.lock().unwrap().window = window;
    Ok(())
}

/// `pixels` is a square of blue, green, red and alpha. False if the desktop has no notification area.
#[napi]
pub fn update_tray(pixels: Buffer, status: String, menu: Vec<TrayItem>) -> bool {
    let side = (pixels.len() / 4).isqrt() as i32;
    let mask = vec![0; pixels.len()];
    // SAFETY: both buffers hold at least a square of that side.
    let icon = unsafe { CreateIcon(null_mut(), side, side, 1, 32, mask.as_ptr(), pixels.as_ptr()) };
    let before = {
        let mut shown = SHOWN.lock().unwrap();
        (shown.status, shown.menu) = (status, menu);
        std::mem::replace(&mut shown.icon, icon as usize)
    };
    // The icon is gone after Explorer has restarted.
    let is_shown = tell_shell(NIM_MODIFY, |_| ()) || tell_shell(NIM_ADD, |_| ());
    // SAFETY: the shell has its own copy.
    unsafe { DestroyIcon(before as HICON) };
    is_shown
}

/// An empty body takes the balloon away.
#[napi]
pub fn show_balloon(summary: String, body: String) {
    tell_shell(NIM_MODIFY, |data| {
        data.uFlags |= NIF_INFO;
        fill(&mut data.szInfoTitle, &summary);
        fill(&mut data.szInfo, &body);
    });
}

#[napi]
pub fn close_tray() {
    tell_shell(NIM_DELETE, |_| ());
}
