use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Error, Result};

/// Reads a text file that a user wrote, without its byte-order mark. One of over `max_mib` MiB is refused
/// without being read to its end.
pub fn read_text(path: &Path, max_mib: u64) -> Result<String> {
    let (mut bytes, max_bytes) = (Vec::new(), max_mib << 20);
    let read = File::open(path).and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::path(path, error))? as u64 > max_bytes {
        return Err(Error::path(path, format_args!("the file is larger than {max_mib} MiB")));
    }
    let text =
        str::from_utf8(&bytes).map_err(|_| Error::path(path, "it is not UTF-8 text: save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
