//! `file:` URIs and the paths that they name.
//!
//! | on Windows | URI |
//! | --- | --- |
//! | `C:\a b\x.txt`, `\\?\C:\a b\x.txt` | `file:///C:/a%20b/x.txt`, which VS Code spells `file:///c%3A/a%20b/x.txt` |
//! | `\\server\share\x.txt`, `\\?\UNC\server\share\x.txt` | `file://server/share/x.txt` |

use std::path::{Path, PathBuf};

use gen_lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// All but the unreserved characters of RFC 3986, and those that part a path or end a drive.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/').remove(b':');

/// How paths are written. It is a parameter so that both ways are tested on every system.
#[derive(Clone, Copy, PartialEq)]
enum Paths {
    Unix,
    Windows,
}

const OURS: Paths = if cfg!(windows) { Paths::Windows } else { Paths::Unix };

/// `None` for a document that is no file which this computer can name.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    OURS.path_of(uri.as_ref()).map(PathBuf::from)
}

pub fn uri_of(path: &Path) -> Uri {
    Uri::from(OURS.uri_of(&path.to_string_lossy()).as_str())
}

impl Paths {
    fn path_of(self, uri: &str) -> Option<String> {
        let rest = percent_decode_str(uri.strip_prefix("file:")?).decode_utf8().ok()?;
        let (host, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_at(rest.find('/')?),
            None => ("", Some(&*rest).filter(|path| path.starts_with('/'))?),
        };
        let is_here = host.is_empty() || host == "localhost";
        if self == Self::Unix {
            return is_here.then(|| path.to_owned());
        }
        let path = match path.as_bytes() {
            [_, drive, b':', ..] if is_here && drive.is_ascii_alphabetic() => path[1..].to_owned(),
            _ if host.is_empty() => path.to_owned(),
            // Some editors take the drive for the host.
            _ if host.ends_with(':') => format!("{host}{path}"),
            _ => format!("//{host}{path}"),
        };
        Some(path.replace('/', r"\"))
    }

    fn uri_of(self, path: &str) -> String {
        let host_and_path = match (self, path.strip_prefix(r"\\?\")) {
            (Self::Unix, _) => path.to_owned(),
            (Self::Windows, verbatim) => {
                let shared = verbatim.map_or_else(|| path.strip_prefix(r"\\"), |path| path.strip_prefix(r"UNC\"));
                shared.map_or_else(|| format!("/{}", verbatim.unwrap_or(path)), str::to_owned).replace('\\', "/")
            }
        };
        format!("file://{}", utf8_percent_encode(&host_and_path, ESCAPED))
    }
}

#[cfg(test)]
mod tests {
    use super::Paths::{Unix, Windows};

    #[test]
    fn a_path_and_its_uri_lead_to_each_other() {
        for (paths, path, uri) in [
            (Unix, r"/a b/ℕ\c:#.txt", "file:///a%20b/%E2%84%95%5Cc:%23.txt"),
            (Unix, "/C:/x", "file:///C:/x"),
            (Windows, r"C:\a b\ℕ.txt", "file:///C:/a%20b/%E2%84%95.txt"),
            (Windows, r"\\wsl$\Debian\x.txt", "file://wsl%24/Debian/x.txt"),
            (Windows, r"\\localhost\share\x.txt", "file://localhost/share/x.txt"),
        ] {
            assert_eq!((paths.uri_of(path).as_str(), paths.path_of(uri).as_deref()), (uri, Some(path)));
        }
    }

    #[test]
    fn other_spellings_are_understood() {
        for uri in ["file:///c%3A/x", "file:/c:/x", "file://localhost/c:/x", "file://c:/x"] {
            assert_eq!(Windows.path_of(uri).as_deref(), Some(r"c:\x"), "{uri}");
        }
        assert_eq!(Windows.uri_of(r"\\?\C:\x"), "file:///C:/x");
        assert_eq!(Windows.uri_of(r"\\?\UNC\server\share\x"), "file://server/share/x");
        assert_eq!(Unix.path_of("file://localhost/x").as_deref(), Some("/x"));
    }

    #[test]
    fn what_is_no_file_here_has_no_path() {
        for uri in ["untitled:Untitled-1", "file://server/x", "file://localhost.org/x", "file:x", "file:///%FF"] {
            assert_eq!(Unix.path_of(uri), None, "{uri}");
        }
    }
}
