//! SHA-256 digests, in lower-case hexadecimal.

use std::path::Path;
use std::{fs, io};

use base16ct::lower::encode_string;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

pub(crate) fn of_bytes(bytes: &[u8]) -> String {
    encode_string(&Sha256::digest(bytes))
}

/// Covers the relative path and the content of every file, in the order of their names.
pub(crate) fn of_folder(folder: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(folder).map_err(io::Error::other)?;
            hasher.update(name.as_os_str().as_encoded_bytes());
            hasher.update(fs::read(entry.path())?);
        }
    }
    Ok(encode_string(&hasher.finalize()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_of_a_folder_sees_names_and_contents() {
        let digest = |name, content| {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join(name), content).unwrap();
            of_folder(folder.path()).unwrap()
        };
        assert_eq!(digest("a.xml", "1"), digest("a.xml", "1"));
        assert_ne!(digest("a.xml", "1"), digest("a.xml", "2"));
        assert_ne!(digest("a.xml", "1"), digest("b.xml", "1"));
    }
}
