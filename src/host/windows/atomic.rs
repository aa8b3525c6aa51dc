//! The identity of files, and the names of devices.

use std::fs::{File, Metadata};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, PathBuf, Prefix};

use windows_sys::Win32::Storage::FileSystem::{BY_HANDLE_FILE_INFORMATION, GetFileInformationByHandle};

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    identity(one).is_some_and(|one| identity(other) == Some(one))
}

/// The numbers of the volume, and of the file on it. Some network drives give each file the number 0.
fn identity(path: &Path) -> Option<(u32, [u32; 2])> {
    let file = File::options().access_mode(0).open(path).ok()?;
    let mut facts = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the call writes only to `facts`.
    let is_known = unsafe { GetFileInformationByHandle(file.as_raw_handle(), &raw mut facts) } != 0;
    let number = [facts.nFileIndexHigh, facts.nFileIndexLow];
    (is_known && number != [0, 0]).then_some((facts.dwVolumeSerialNumber, number))
}

/// Opens a device such as `NUL` or `CON`, whose absolute path is `\\.\NUL`.
pub fn open_stream(names: &[PathBuf]) -> Option<io::Result<File>> {
    let name = names.first()?;
    let Some(Component::Prefix(prefix)) = name.components().next() else { return None };
    let is_device = matches!(prefix.kind(), Prefix::DeviceNS(_)) && name.file_name().is_none();
    is_device.then(|| File::options().write(true).open(name))
}

/// A rename would lose the file's access list, so a file that exists is written in place.
pub fn adopt(_: &File, _: &File, _: &Metadata) -> bool {
    false
}
