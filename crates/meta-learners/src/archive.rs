use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use metarl_nn::Layout;
use safetensors::tensor::{Dtype, SafeTensors, TensorView};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Error, Result};

/// The version of the saved format.
const FORMAT: u64 = 1;
/// All facts go under one key, because safetensors writes several in hash order.
const METADATA_KEY: &str = "metarl";
const MAX_FILE_BYTES: u64 = 1 << 30;

/// Named `f32` arrays and some facts in JSON: what every model and checkpoint is saved as.
///
/// On disk it is a safetensors file, whose bytes depend only on the contents.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Archive {
    arrays: BTreeMap<String, (Vec<usize>, Vec<f32>)>,
    facts: Map<String, Value>,
    /// The file to name in errors.
    origin: PathBuf,
}

impl Archive {
    /// Adds a fact.
    pub fn with_fact(mut self, name: &str, value: impl Serialize) -> Result<Self> {
        self.facts.insert(name.into(), serde_json::to_value(value).map_err(metarl_core::Error::other)?);
        Ok(self)
    }

    /// Reads a fact.
    pub fn fact<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let value = self.facts.get(name).ok_or_else(|| self.fault(format_args!("it has no `{name}`")))?;
        T::deserialize(value).map_err(|error| self.fault(format_args!("its `{name}` is malformed: {error}")))
    }

    /// Checks that a fact has the value that the reader needs.
    pub fn expect_fact(&self, name: &str, expected: impl Serialize) -> Result<()> {
        let expected = serde_json::to_value(expected).map_err(metarl_core::Error::other)?;
        match self.fact::<Value>(name)? {
            found if found == expected => Ok(()),
            found => Err(self.fault(format_args!("its {name} is {found}, but {expected} is needed"))),
        }
    }

    /// One array for each entry of `layout`.
    pub fn of_weights(layout: &Layout, weights: &[f32]) -> Result<Self> {
        let mut archive = Self::default();
        for entry in layout.entries() {
            let values = Layout::part(weights, &entry.range)?.to_vec();
            archive.arrays.insert(entry.name.clone(), (entry.shape.clone(), values));
        }
        Ok(archive)
    }

    /// The flat weights of `layout`, whose entries must be exactly the archive's arrays.
    pub fn weights(&self, layout: &Layout) -> Result<Vec<f32>> {
        let mut weights = Vec::new();
        for entry in layout.entries() {
            let (name, needed) = (&entry.name, &entry.shape);
            let (shape, values) =
                self.arrays.get(name).ok_or_else(|| self.fault(format_args!("it has no `{name}`")))?;
            if shape != needed {
                return Err(
                    self.fault(format_args!("its `{name}` has shape {shape:?}, but {needed:?} is needed"))
                );
            }
            if !values.iter().all(|value| value.is_finite()) {
                return Err(self.fault(format_args!("its `{name}` is not finite")));
            }
            weights.extend(values);
        }
        match self.arrays.keys().find(|name| layout.entries().iter().all(|entry| entry.name != **name)) {
            Some(name) => Err(self.fault(format_args!("the network has no place for its `{name}`"))),
            None => Ok(weights),
        }
    }

    /// The number of values in all its arrays.
    pub fn size(&self) -> usize {
        self.arrays.values().map(|(_, values)| values.len()).sum()
    }

    /// Adds another archive as a section, whose arrays are named `name/…`.
    #[must_use]
    pub fn with_section(mut self, name: &str, section: Self) -> Self {
        self.arrays
            .extend(section.arrays.into_iter().map(|(inner, array)| (format!("{name}/{inner}"), array)));
        self.facts.insert(name.into(), section.facts.into());
        self
    }

    /// Reads a section.
    pub fn section(&self, name: &str) -> Result<Self> {
        let prefix = format!("{name}/");
        let arrays = self
            .arrays
            .iter()
            .filter_map(|(name, array)| Some((name.strip_prefix(&prefix)?.into(), array.clone())));
        Ok(Self { arrays: arrays.collect(), facts: self.fact(name)?, origin: self.origin.clone() })
    }

    /// Writes the file atomically: a crash leaves the old one or the new one, never a mixture.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |file| file.write_all(&self.to_bytes().map_err(io::Error::other)?))
    }

    /// Reads a file that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let size = fs::metadata(path).map_err(|error| Error::load(path, error))?.len();
        if size > MAX_FILE_BYTES {
            return Err(Error::load(path, format_args!("it has {size} bytes, and the limit is 1 GiB")));
        }
        let bytes = fs::read(path).map_err(|error| Error::load(path, error))?;
        let archive = Self::from_bytes(&bytes, path)?;
        match archive.fact::<u64>("format")? {
            FORMAT => Ok(archive),
            other => Err(archive.fault(format_args!(
                "it has format {other}, but this metarl reads {FORMAT}: upgrade metarl"
            ))),
        }
    }

    fn to_bytes(&self) -> Result<Vec<u8>, safetensors::SafeTensorError> {
        let views = self.arrays.iter().map(|(name, (shape, values))| {
            TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)).map(|view| (name, view))
        });
        let mut facts = self.facts.clone();
        facts.insert("format".into(), FORMAT.into());
        let metadata = HashMap::from([(METADATA_KEY.into(), Value::from(facts).to_string())]);
        safetensors::serialize(views.collect::<Result<Vec<_>, _>>()?, Some(metadata))
    }

    fn from_bytes(bytes: &[u8], path: &Path) -> Result<Self> {
        let damaged =
            |error| Error::load(path, format_args!("it is cut short, or is no safetensors file ({error})"));
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let facts = header
            .metadata()
            .as_ref()
            .and_then(|metadata| serde_json::from_str(metadata.get(METADATA_KEY)?).ok());
        let facts = facts.ok_or_else(|| Error::load(path, "it was not written by metarl"))?;
        let mut arrays = BTreeMap::new();
        for (name, view) in SafeTensors::deserialize(bytes).map_err(damaged)?.tensors() {
            if view.dtype() != Dtype::F32 {
                return Err(Error::load(path, format_args!("its `{name}` is not f32")));
            }
            arrays.insert(name, (view.shape().to_vec(), bytemuck::pod_collect_to_vec(view.data())));
        }
        Ok(Self { arrays, facts, origin: path.into() })
    }

    fn fault(&self, reason: impl std::fmt::Display) -> Error {
        Error::load(&self.origin, reason)
    }
}

/// Replaces a file with what `write` produces, durably and in one step, or else leaves it as it was.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let replace = |mut file: AtomicWriteFile| write(file.as_file_mut()).and_then(|()| file.commit());
    AtomicWriteFile::open(path).and_then(replace).map_err(Error::save(path))
}

#[cfg(test)]
mod tests {
    use metarl_nn::Start;

    use super::*;

    fn layout(shape: &[usize]) -> Layout {
        let mut layout = Layout::default();
        layout.add("matrix", shape, Start::Constant(0.0));
        layout
    }

    fn sample() -> Result<Archive> {
        let inner = Archive::of_weights(&layout(&[1, 2]), &[1.5, -2.0])?.with_fact("answer", 0.1 + 0.2)?;
        Ok(Archive::default().with_section("inner", inner))
    }

    #[test]
    fn what_is_saved_comes_back_exactly_and_only_in_its_own_shape() -> Result<()> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("modèle.safetensors");
        sample()?.save(&path)?;
        let inner = Archive::load(&path)?.section("inner")?;
        assert_eq!(
            (inner.weights(&layout(&[1, 2]))?, inner.fact::<f64>("answer")?),
            (vec![1.5, -2.0], 0.1 + 0.2)
        );
        assert!(
            inner.weights(&layout(&[2, 1])).unwrap_err().to_string().contains("shape [1, 2], but [2, 1]")
        );
        assert!(
            inner.weights(&Layout::default()).unwrap_err().to_string().contains("no place for its `matrix`")
        );
        Ok(())
    }

    #[test]
    fn a_damaged_foreign_or_newer_file_is_refused_by_name() -> Result<()> {
        let folder = tempfile::tempdir().unwrap();
        let (path, good) = (folder.path().join("model.safetensors"), sample()?.to_bytes().unwrap());
        let edited = |from: &[u8], to: &[u8]| {
            let start = good.windows(from.len()).position(|window| window == from).unwrap();
            [&good[..start], to, &good[start + from.len()..]].concat()
        };
        for (bytes, cause) in [
            (good[..good.len() - 1].to_vec(), "cut short"),
            (edited(b"metarl", b"others"), "not written by metarl"),
            (edited(br#"format\":1"#, br#"format\":2"#), "upgrade metarl"),
        ] {
            fs::write(&path, bytes).unwrap();
            let message = Archive::load(&path).unwrap_err().to_string();
            assert!(message.contains(cause) && message.contains("model.safetensors"), "{message}");
        }
        Ok(())
    }
}
