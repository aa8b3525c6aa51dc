//! Reading whole files, and files that several threads read and write at given offsets: spill files and checkpoints.

use std::fs::{self, TryLockError};
pub use std::fs::{canonicalize, read, rename};
use std::io;
use std::path::{Path, PathBuf};

pub struct File {
    file: fs::File,
    place: PathBuf,
    /// Without positioned reads and writes, the threads take turns at the file's cursor.
    #[cfg(not(unix))]
    cursor: std::sync::Mutex<()>,
}

impl File {
    /// An empty file with no name, which vanishes however the process ends.
    pub fn temporary_in(directory: &Path) -> io::Result<Self> {
        Ok(Self::new(tempfile::tempfile_in(directory)?, directory))
    }

    /// Keeps what the file holds. Its directory is made if it is missing.
    pub fn open_or_create(path: &Path) -> io::Result<Self> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Ok(Self::new(fs::File::options().read(true).write(true).create(true).truncate(false).open(path)?, path))
    }

    fn new(file: fs::File, place: &Path) -> Self {
        Self {
            file,
            place: place.into(),
            #[cfg(not(unix))]
            cursor: std::sync::Mutex::default(),
        }
    }

    /// The path to name in a message: of a temporary file, its directory.
    pub fn place(&self) -> &Path {
        &self.place
    }

    /// False if another process holds the lock. Some network file systems have no locks, and there it is true.
    pub fn try_lock(&self) -> bool {
        !matches!(self.file.try_lock(), Err(TryLockError::WouldBlock))
    }

    pub fn set_len(&self, bytes: u64) -> io::Result<()> {
        self.file.set_len(bytes)
    }

    /// Returns once all that was written is on the disk.
    pub fn sync(&self) -> io::Result<()> {
        sync(&self.file, fs::File::sync_data)
    }
}

#[cfg(unix)]
impl File {
    pub fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(&self.file, bytes, offset)
    }

    pub fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::write_all_at(&self.file, bytes, offset)
    }
}

#[cfg(not(unix))]
impl File {
    pub fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        self.at(offset, |mut file| io::Read::read_exact(&mut file, bytes))
    }

    pub fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.at(offset, |mut file| io::Write::write_all(&mut file, bytes))
    }

    fn at(&self, offset: u64, transfer: impl FnOnce(&fs::File) -> io::Result<()>) -> io::Result<()> {
        let _turn = self.cursor.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        io::Seek::seek(&mut &self.file, io::SeekFrom::Start(offset))?;
        transfer(&self.file)
    }
}

/// Waits for the disk with `flush`. On macOS that asks for more than a network drive can promise, so less will do.
pub(super) fn sync(file: &fs::File, flush: fn(&fs::File) -> io::Result<()>) -> io::Result<()> {
    cfg_select! {
        target_os = "macos" => flush(file).or_else(|error| super::macos::sync_after(error, file)),
        _ => flush(file),
    }
}

/// Opens a file to read. Of a directory, Windows would say that permission is denied.
#[cfg(feature = "cli")]
pub fn open(path: &Path) -> io::Result<fs::File> {
    fs::File::open(path).map_err(|error| if path.is_dir() { io::ErrorKind::IsADirectory.into() } else { error })
}

pub fn remove(path: &Path) -> io::Result<()> {
    std::fs::remove_file(path)
}

/// At most `most` bytes of an ordinary file. A pipe or a device could keep the reader waiting, and is refused.
pub fn read_ordinary(path: &Path, most: usize) -> io::Result<Vec<u8>> {
    match fs::metadata(path)? {
        data if data.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        data if !data.is_file() => return Err(io::Error::other("it is not an ordinary file")),
        _ => {}
    }
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut io::Read::take(fs::File::open(path)?, most as u64), &mut bytes)?;
    Ok(bytes)
}

/// An error in the user's words.
pub fn cause(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file".to_owned(),
        io::ErrorKind::IsADirectory => "it is a directory".to_owned(),
        io::ErrorKind::PermissionDenied => "permission is denied".to_owned(),
        _ => error.to_string(),
    }
}
