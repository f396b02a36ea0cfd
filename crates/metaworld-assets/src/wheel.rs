//! Downloading a pinned wheel and unpacking a part of it.

use std::fs::{self, File};
use std::io::{self, Cursor};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::time::UNIX_EPOCH;

use zip::ZipArchive;

use crate::{Error, LIBRARY, Result, digest};

/// One file on PyPI, and the part of it that we need.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Wheel {
    requirement: &'static str,
    platform: &'static str,
    wheel_digest: &'static str,
    /// The digest of the installed folder.
    folder_digest: &'static str,
    /// The folder in the wheel that becomes the installed folder.
    root: &'static str,
    /// The one shared library to take from that folder, or `None` to take everything.
    library: Option<&'static str>,
}

impl Wheel {
    pub(crate) const METAWORLD: Self = Self {
        requirement: "metaworld==3.1.2",
        platform: "any",
        wheel_digest: "57bf9ab7e1360777b0f853dafde29d3b39c7e002ee678c125df924be016c3a3a",
        folder_digest: "0df3d4fb65ae2c1283c38b2b8dcf81bd7ba149585e1194f4076d7b3cf332aeb4",
        root: "metaworld/assets",
        library: None,
    };

    const MUJOCO_X86_64: Self = Self {
        requirement: "mujoco==3.17.0",
        platform: "manylinux_2_28_x86_64",
        wheel_digest: "d66928d86a2d1b601bbaa4dc11db50214d17d5301bb8afd84721313b67ff0874",
        folder_digest: "00d7db32039085b083547f8fdc5cffb7ae4599c225bac6c782c3c3f6ea40609e",
        root: "mujoco",
        library: Some(LIBRARY),
    };

    const MUJOCO_AARCH64: Self = Self {
        platform: "manylinux_2_28_aarch64",
        wheel_digest: "91a70ed9979c383ff1f5c03f25cc2e1280a8254c1a8e558d5dd7f4184f01efc9",
        folder_digest: "2509a08a3e1f6aa8d951835ae4192dfa1aa2b622c7789c40e399c852e835964f",
        ..Self::MUJOCO_X86_64
    };

    pub(crate) fn mujoco(architecture: &str) -> Result<Self> {
        match architecture {
            "x86_64" => Ok(Self::MUJOCO_X86_64),
            "aarch64" => Ok(Self::MUJOCO_AARCH64),
            other => Err(Error::Architecture(other.to_owned())),
        }
    }

    /// Makes `folder` exist, complete or not at all. One that exists already is only checked.
    pub(crate) fn install(self, folder: &Path) -> Result<()> {
        if !folder.exists() {
            self.install_from(self.download()?, folder)?;
        }
        self.verify(folder)
    }

    pub(crate) fn verify(self, folder: &Path) -> Result<()> {
        let folder = folder.to_owned();
        match digest::of_folder(&folder) {
            Ok(found) if found == self.folder_digest => Ok(()),
            Ok(_) => Err(Error::Damaged { folder }),
            // A link whose file is gone: fetching would not mend that.
            Err(source) if source.kind() == io::ErrorKind::NotFound && folder.exists() => {
                Err(Error::Damaged { folder })
            }
            Err(source) => Err(Error::Missing { folder, source }),
        }
    }

    fn download(self) -> Result<Vec<u8>> {
        let run_pip = || {
            let downloads = tempfile::tempdir()?;
            // A fixed Python version picks the same file under any interpreter.
            let pip = Command::new("python3")
                .args(["-m", "pip", "download", "--no-deps", "--only-binary=:all:"])
                .args(["--python-version", "3.11", "--platform", self.platform, self.requirement, "--dest"])
                .arg(downloads.path())
                .output()?;
            match fs::read_dir(downloads.path())?.next() {
                Some(wheel) if pip.status.success() => fs::read(wheel?.path()),
                _ => Err(io::Error::other(String::from_utf8_lossy(&pip.stderr).trim())),
            }
        };
        run_pip()
            .map_err(|error| Error::Download { requirement: self.requirement, reason: error.to_string() })
    }

    fn install_from(self, bytes: Vec<u8>, folder: &Path) -> Result<()> {
        let found = digest::of_bytes(&bytes);
        if found != self.wheel_digest {
            return Err(Error::Digest { requirement: self.requirement, expected: self.wheel_digest, found });
        }
        self.unpack(bytes, folder).map_err(|source| Error::Unpack { folder: folder.to_owned(), source })
    }

    fn unpack(self, bytes: Vec<u8>, folder: &Path) -> io::Result<()> {
        let parent = folder.parent().unwrap_or(folder);
        fs::create_dir_all(parent)?;
        let staging = tempfile::tempdir_in(parent)?;
        let unpacked = staging.path().join("unpacked");

        let mut archive = ZipArchive::new(Cursor::new(bytes))?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            let Some(path) = entry.enclosed_name().filter(|_| entry.is_file()) else { continue };
            let Ok(name) = path.strip_prefix(self.root) else { continue };
            if self.library.is_none_or(|library| name == Path::new(library)) {
                let file = unpacked.join(name);
                fs::create_dir_all(file.parent().unwrap_or(&unpacked))?;
                io::copy(&mut entry, &mut File::create(file)?)?;
            }
        }
        if let Some(library) = self.library {
            // Cargo would take a library written during a build for a changed input, and build again.
            File::open(unpacked.join(library))?.set_modified(UNIX_EPOCH)?;
            symlink(library, unpacked.join("libmujoco.so"))?;
        }
        // Losing a race to another process leaves the same files in place.
        fs::rename(unpacked, folder).or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    use super::*;

    fn archive(names: &[&str]) -> Vec<u8> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for name in names {
            archive.start_file(name, SimpleFileOptions::default()).unwrap();
            archive.write_all(name.as_bytes()).unwrap();
        }
        archive.finish().unwrap().into_inner()
    }

    #[test]
    fn racing_unpackings_leave_only_the_library() {
        let cache = tempfile::tempdir().unwrap();
        let (folder, library) = (cache.path().join("mujoco"), format!("mujoco/{LIBRARY}"));
        let bytes = archive(&[&library, "mujoco/viewer.py", "other/file"]);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| Wheel::MUJOCO_X86_64.unpack(bytes.clone(), &folder).unwrap());
            }
        });
        assert_eq!(fs::read_to_string(folder.join("libmujoco.so")).unwrap(), library);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
        assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 1);
    }
}
