//! Writing a file so that it is either as it was or complete: a draft beside it is synced, and renamed over it.
//!
//! Renaming makes a new file of an old name. Where a user would notice that, [`write_file`] writes in place instead.

#![allow(unsafe_code)]

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf, is_separator};

use tempfile::NamedTempFile;

use super::file::sync;
#[cfg(windows)]
use super::windows::atomic as platform;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Replaces a file of our own, such as a manifest. It is never written in place.
pub fn write_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    let target = chain_of_links(path)?.pop().ok_or(ErrorKind::InvalidInput)?;
    let draft = draft_beside(&target)?;
    if let Ok(old) = fs::metadata(&target) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    rename_into_place(filled(draft, contents)?, &target)
}

/// Writes a file that the user has named. It keeps its owner, mode, attributes and links.
pub fn write_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    Destination::of_file(path)?.write(contents)
}

/// As [`write_file`], but a name for one of this process's open streams, such as `/dev/stdout`, adds to that stream.
pub fn write_output(path: &Path, contents: &[u8]) -> io::Result<()> {
    Destination::of_output(path)?.write(contents)
}

/// Fails as [`write_output`] would, but changes nothing.
pub fn ensure_writable(path: &Path) -> io::Result<()> {
    Destination::of_output(path).map(drop)
}

/// Whether two names lead to one regular file that exists.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    platform::is_same_file(one, other)
}

enum Destination {
    /// A stream that is already open. It is written where it stands, so `>>` appends.
    Stream(File),
    /// A device or a named pipe. It is opened only to write, since a pipe's reader takes a close for the end.
    Special(PathBuf),
    InPlace(PathBuf),
    Renamed {
        draft: NamedTempFile,
        target: PathBuf,
    },
}

impl Destination {
    fn of_output(path: &Path) -> io::Result<Self> {
        match platform::open_stream(&chain_of_links(path)?) {
            Some(stream) => stream.map(Self::Stream),
            None => Self::of_file(path),
        }
    }

    fn of_file(path: &Path) -> io::Result<Self> {
        let existing = match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            Ok(metadata) if !metadata.is_file() => return Ok(Self::Special(path.to_owned())),
            Ok(metadata) if metadata.permissions().readonly() => return Err(ErrorKind::PermissionDenied.into()),
            Ok(metadata) => Some(metadata),
            Err(_) if path.as_os_str().to_string_lossy().ends_with(is_separator) => {
                return Err(ErrorKind::IsADirectory.into());
            }
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let target = chain_of_links(path)?.pop().ok_or(ErrorKind::InvalidInput)?;
        let Some(old) = existing else { return Ok(Self::Renamed { draft: draft_beside(&target)?, target }) };
        // A rename asks only the directory for permission.
        let file = File::options().write(true).open(path)?;
        Ok(match draft_beside(&target) {
            Ok(draft) if can_stand_in(draft.as_file(), &file, &old) => Self::Renamed { draft, target },
            _ => Self::InPlace(path.to_owned()),
        })
    }

    fn write(self, contents: &[u8]) -> io::Result<()> {
        match self {
            Self::Stream(mut stream) => stream.write_all(contents),
            Self::Special(path) => fs::write(path, contents),
            Self::InPlace(path) => overwrite(&path, contents),
            Self::Renamed { draft, target } => match rename_into_place(filled(draft, contents)?, &target) {
                // A file that is mounted by itself, as into a container, cannot be replaced.
                Err(error) if error.kind() == ErrorKind::ResourceBusy => overwrite(&target, contents),
                result => result,
            },
        }
    }
}

/// Gives `draft` the owner and mode of `file`, and says whether nothing else tells them apart.
fn can_stand_in(draft: &File, file: &File, metadata: &Metadata) -> bool {
    // The mode comes second, as a change of owner clears some of its bits.
    platform::adopt(draft, file, metadata) && draft.set_permissions(metadata.permissions()).is_ok()
}

/// `path`, then each name that symbolic links lead to. The last need not exist.
fn chain_of_links(path: &Path) -> io::Result<Vec<PathBuf>> {
    let mut chain = vec![std::path::absolute(path)?];
    while let Some(last) = chain.last()
        && let Ok(next) = fs::read_link(last)
    {
        if chain.len() > MAX_LINKS {
            return Err(io::Error::other("its symbolic links form a loop"));
        }
        chain.push(last.with_file_name("").join(next));
    }
    Ok(chain)
}

fn draft_beside(target: &Path) -> io::Result<NamedTempFile> {
    let directory = target.parent().ok_or(ErrorKind::InvalidInput)?;
    // Opening the file ourselves gives it the usual permissions, where a temporary one would be private.
    tempfile::Builder::new().prefix(".riscal-rs-").make_in(directory, |path| File::create_new(path))
}

fn filled(draft: NamedTempFile, contents: &[u8]) -> io::Result<NamedTempFile> {
    draft.as_file().write_all(contents)?;
    sync(draft.as_file(), File::sync_all)?;
    Ok(draft)
}

fn rename_into_place(draft: NamedTempFile, target: &Path) -> io::Result<()> {
    draft.persist(target)?;
    target.parent().map_or(Ok(()), sync_directory)
}

/// Makes the names in a directory survive a power cut, where the directory can be read and its file system allows.
pub fn sync_directory(directory: &Path) -> io::Result<()> {
    let Ok(directory) = File::open(directory) else { return Ok(()) };
    match sync(&directory, File::sync_all) {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        result => result,
    }
}

/// Writes over a file without emptying it first, so that its old contents still have room if the disk fills up.
fn overwrite(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut old = Vec::new();
    let is_old_known = File::open(path).and_then(|mut file| file.read_to_end(&mut old)).is_ok();
    let mut file = File::options().write(true).open(path)?;
    let mut put = |bytes: &[u8]| {
        file.rewind()?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        sync(&file, File::sync_all)
    };
    put(contents).inspect_err(|_| {
        if is_old_known {
            // The first error is the one to report.
            let _ = put(&old);
        }
    })
}

#[cfg(unix)]
mod platform {
    use std::fs::{self, File, Metadata};
    use std::io;
    use std::os::fd::{AsFd, AsRawFd, FromRawFd, RawFd};
    use std::os::unix::fs::{MetadataExt, fchown};
    use std::path::{Path, PathBuf};

    pub fn is_same_file(one: &Path, other: &Path) -> bool {
        matches!((fs::metadata(one), fs::metadata(other)), (Ok(one), Ok(other)) if is_same(&one, &other))
    }

    fn is_same(one: &Metadata, other: &Metadata) -> bool {
        one.is_file() && (one.dev(), one.ino()) == (other.dev(), other.ino())
    }

    /// A copy of the descriptor that one of these names stands for, or of the standard stream that goes to their file.
    pub fn open_stream(names: &[PathBuf]) -> Option<io::Result<File>> {
        if let Some(descriptor) = names.iter().find_map(|name| descriptor_named(name)) {
            return Some(duplicate_for_writing(descriptor));
        }
        let named = fs::metadata(names.first()?).ok()?;
        let standard = [io::stdout().as_fd().try_clone_to_owned(), io::stderr().as_fd().try_clone_to_owned()];
        let mut streams = standard.into_iter().flatten().map(File::from);
        streams.find(|stream| stream.metadata().is_ok_and(|open| is_same(&named, &open))).map(Ok)
    }

    fn descriptor_named(name: &Path) -> Option<RawFd> {
        let number = name.file_name()?.to_str()?.parse().ok()?;
        let directory = fs::canonicalize(name.parent()?).ok()?;
        let is_own = |list: &&str| fs::canonicalize(list).is_ok_and(|own| own == directory);
        ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"].iter().any(is_own).then_some(number)
    }

    fn duplicate_for_writing(descriptor: RawFd) -> io::Result<File> {
        // SAFETY: these calls take any number, and fail if it is not open.
        let flags = unsafe { libc::fcntl(descriptor, libc::F_GETFL) };
        if flags == -1 || flags & libc::O_ACCMODE == libc::O_RDONLY {
            return Err(io::Error::other("it is not open for writing"));
        }
        // SAFETY: as above.
        match unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0) } {
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: the copy is open, and nothing else owns it.
            copy => Ok(unsafe { File::from_raw_fd(copy) }),
        }
    }

    /// Gives `draft` the owner of `file`, if that has no other name and no attributes that a rename would lose.
    pub fn adopt(draft: &File, file: &File, metadata: &Metadata) -> bool {
        metadata.nlink() == 1
            && !has_attributes(file)
            && !has_attributes(draft)
            && fchown(draft, Some(metadata.uid()), Some(metadata.gid())).is_ok()
    }

    /// Whether it has extended attributes, such as an access list or a tag. A new file gets the system's labels by itself.
    fn has_attributes(file: &File) -> bool {
        let (descriptor, mut names) = (file.as_raw_fd(), vec![0u8; 1 << 16]);
        let (start, room) = (names.as_mut_ptr().cast::<libc::c_char>(), names.len());
        // SAFETY: it writes at most `room` bytes to `names`.
        let length = cfg_select! {
            target_os = "linux" => unsafe { libc::flistxattr(descriptor, start, room) },
            target_os = "macos" => unsafe { libc::flistxattr(descriptor, start, room, 0) },
            _ => (0, descriptor, start, room).0,
        };
        let mut names = names[..usize::try_from(length).unwrap_or(0)].split(|&byte| byte == 0);
        names.any(|name| !name.is_empty() && !name.starts_with(b"security.") && name != b"com.apple.provenance")
    }
}

#[cfg(not(any(unix, windows)))]
mod platform {
    use std::fs::{File, Metadata};
    use std::io;
    use std::path::{Path, PathBuf};

    pub fn is_same_file(_: &Path, _: &Path) -> bool {
        false
    }

    pub fn open_stream(_: &[PathBuf]) -> Option<io::Result<File>> {
        None
    }

    /// Owners and links are not known here, so a file that exists is written in place.
    pub fn adopt(_: &File, _: &File, _: &Metadata) -> bool {
        false
    }
}
