//! The gate's card as a native dialog, on a thread of its own. One shows at a time.

use super::shared::wide;
use napi::bindgen_prelude::Function;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi_derive::napi;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use windows_sys::Win32::Foundation::{HWND, LPARAM, WPARAM};
use windows_sys::Win32::UI::WindowsAndMessaging::*;

const FIRST_BUTTON: u16 = 100;
const DISMISSED: isize = 1;
const POLL_MS: u32 = 50;
/// In dialog units, which follow the font: a character is 4 wide and 8 high.
const MARGIN: i16 = 10;
const BUTTON: (i16, i16) = (88, 16);
const STATIC_CLASS: u16 = 0x82;
const BUTTON_CLASS: u16 = 0x80;
/// Without wrapping, and with `&` shown as it is.
const PLAIN_TEXT: u32 = 0x0c | 0x80;

static IS_WITHDRAWN: AtomicBool = AtomicBool::new(false);

#[napi(object)]
pub struct Dialog {
    pub title: String,
    pub lines: Vec<String>,
    pub columns: i16,
    /// The first has the focus.
    pub buttons: Vec<String>,
    /// For this long after it appears, it ignores keys and clicks.
    pub guard_ms: u32,
}

struct Guard {
    length: Duration,
    shown: Option<Instant>,
}

/// A DLGTEMPLATE and its items.
fn template(dialog: &Dialog) -> Vec<u32> {
    let halves = |style: u32| [style as u16, (style >> 16) as u16, 0, 0];
    let (text_width, text_height) = (dialog.columns * 4, dialog.lines.len() as i16 * 8);
    let size = [text_width + 2 * MARGIN, text_height + BUTTON.1 + 3 * MARGIN];
    let style = WS_POPUP | WS_CAPTION | WS_SYSMENU | (DS_MODALFRAME | DS_CENTER | DS_SETFONT | DS_SETFOREGROUND) as u32;
    let count = dialog.buttons.len() as u16 + 1;
    let mut words = vec![style as u16, (style >> 16) as u16, WS_EX_TOPMOST as u16, 0, count, 0, 0];
    words.extend([size[0] as u16, size[1] as u16, 0, 0]);
    words.extend(wide(&dialog.title).into_iter().chain([10]).chain(wide("Consolas")));
    let mut add = |class: u16, style: u32, id: u16, place: [i16; 4], text: &str| {
        words.resize(words.len().next_multiple_of(2), 0);
        words.extend(halves(WS_CHILD | WS_VISIBLE | style).into_iter().chain(place.map(|units| units as u16)));
        words.extend([id, 0xffff, class].into_iter().chain(wide(text)).chain([0]));
    };
    add(STATIC_CLASS, PLAIN_TEXT, 0xffff, [MARGIN, MARGIN, text_width, text_height], &dialog.lines.join("\n"));
    for (index, label) in dialog.buttons.iter().enumerate() {
        let from_right = (dialog.buttons.len() - index) as i16 * (BUTTON.0 + MARGIN);
        let place = [size[0] - from_right, text_height + 2 * MARGIN, BUTTON.0, BUTTON.1];
        let kind = if index == 0 { BS_DEFPUSHBUTTON } else { BS_PUSHBUTTON };
        add(BUTTON_CLASS, WS_TABSTOP | kind as u32, FIRST_BUTTON + index as u16, place, label);
    }
    words.push(0);
    words.chunks_exact(2).map(|pair| u32::from(pair[0]) | u32::from(pair[1]) << 16).collect()
}

unsafe extern "system" fn on_message(window: HWND, message: u32, word: WPARAM, long: LPARAM) -> isize {
    // SAFETY: the window's data is the guard, which outlives the dialog and is used on this thread alone.
    unsafe {
        if message == WM_INITDIALOG {
            SetWindowLongPtrW(window, GWLP_USERDATA, long);
            SetTimer(window, 1, POLL_MS, None);
            return 1;
        }
        let guard = GetWindowLongPtrW(window, GWLP_USERDATA) as *mut Guard;
        match message {
            WM_TIMER if IS_WITHDRAWN.load(Ordering::Relaxed) => EndDialog(window, DISMISSED) as isize,
            WM_PAINT if !guard.is_null() => {
                (*guard).shown.get_or_insert_with(Instant::now);
                0
            }
            WM_COMMAND
                if !guard.is_null() && (*guard).shown.is_some_and(|shown| shown.elapsed() >= (*guard).length) =>
            {
                let id = word as u16;
                EndDialog(window, if id >= FIRST_BUTTON { id as isize } else { DISMISSED }) as isize
            }
            _ => 0,
        }
    }
}

/// `on_end` gets the index of the button, -1 if the dialog was closed, or -2 if it could not be shown.
#[napi]
pub fn show_dialog(dialog: Dialog, on_end: Function<i32, ()>) -> napi::Result<()> {
    let on_end = on_end.build_threadsafe_function().build()?;
    IS_WITHDRAWN.store(false, Ordering::Relaxed);
    std::thread::spawn(move || {
        let template = template(&dialog);
        let mut guard = Guard { length: Duration::from_millis(dialog.guard_ms.into()), shown: None };
        let (template, guard) = (template.as_ptr().cast(), &raw mut guard as LPARAM);
        // SAFETY: the template and the guard outlive the call, which returns when the dialog has gone.
        let outcome =
            match unsafe { DialogBoxIndirectParamW(null_mut(), template, null_mut(), Some(on_message), guard) } {
                DISMISSED => -1,
                ..=0 => -2,
                id => id as i32 - i32::from(FIRST_BUTTON),
            };
        on_end.call(outcome, ThreadsafeFunctionCallMode::NonBlocking);
    });
    Ok(())
}

#[napi]
pub fn withdraw_dialog() {
    IS_WITHDRAWN.store(true, Ordering::Relaxed);
}

/// False in a service's session, and over ssh.
#[napi]
pub fn has_desktop() -> bool {
    use windows_sys::Win32::System::StationsAndDesktops::*;
    let mut station = USEROBJECTFLAGS::default();
    let (flags, size) = ((&raw mut station).cast(), size_of_val(&station) as u32);
    // SAFETY: the record is a live local of that size.
    unsafe { GetUserObjectInformationW(GetProcessWindowStation(), UOI_FLAGS, flags, size, null_mut()) };
    station.dwFlags & WSF_VISIBLE as u32 != 0
}
