//! Writes files whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Replaces a file's content, keeping its owner, its permissions and the links that lead to it.
/// A device or a pipe cannot be replaced, and is written to.
pub fn write_whole(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let existing = match fs::metadata(path) {
        Ok(found) if !found.is_file() => return fs::write(path, bytes),
        Ok(found) if found.permissions().readonly() => {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(found) => Some(found),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let Some(target) = follow_links(path) else {
        return File::options().append(true).open(path)?.write_all(bytes.as_ref());
    };
    // `create_new` gives the permissions of any new file, where tempfile's own are private.
    let mut draft = tempfile::Builder::new()
        .prefix(".cec")
        .make_in(folder_of(&target), |path| File::create_new(path))?;
    let can_replace = existing.map_or(Ok(true), |file| stand_in_for(draft.as_file(), &file))?;
    draft.as_file_mut().write_all(bytes.as_ref())?;
    draft.as_file().sync_all()?;
    if can_replace {
        draft.persist(target).map(drop).map_err(|failure| failure.error)
    } else {
        overwrite(&target, bytes.as_ref(), draft)
    }
}

/// Gives the draft the owner and the permissions of a file, and tells whether it can now take
/// that file's place. It cannot if the owner is another user, or the file has hard links.
fn stand_in_for(draft: &File, file: &Metadata) -> io::Result<bool> {
    let has_owner = fchown(draft, Some(file.uid()), Some(file.gid())).is_ok();
    draft.set_permissions(file.permissions())?;
    Ok(has_owner && file.nlink() == 1)
}

/// This takes more than one step, so the draft is kept if it fails halfway.
fn overwrite(path: &Path, bytes: &[u8], draft: NamedTempFile) -> io::Result<()> {
    File::create(path)?.write_all(bytes).or_else(|error| {
        let (_, kept) = draft.keep()?;
        Err(io::Error::other(format!("{error}; its new text is in {}", kept.display())))
    })
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where a chain of links ends, whether or not a file is there yet. None if it passes through an
/// open descriptor, as `/dev/stdout` does: whoever opened that file still writes to it.
pub fn follow_links(path: &Path) -> Option<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return None;
        }
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    Some(path)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn writing_keeps_links_and_permissions() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        symlink("file", &link).unwrap();
        write_whole(&link, "first").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        write_whole(&link, "second").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&file).unwrap(), "second");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn every_name_of_a_file_gets_the_new_text() {
        let folder = tempfile::tempdir().unwrap();
        let (file, twin) = (folder.path().join("file"), folder.path().join("twin"));
        fs::write(&file, "a longer text").unwrap();
        fs::hard_link(&file, &twin).unwrap();
        write_whole(&file, "short").unwrap();
        assert_eq!(fs::read_to_string(&twin).unwrap(), "short");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
