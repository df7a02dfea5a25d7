//! Stage the report's sources, so that the wheel carries them while git holds them once.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const SOURCES: [&str; 5] = ["_quarto.yml", "report.qmd", "report-en.qmd", "chapters", "studies"];

fn main() -> io::Result<()> {
    let staged = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    // A file deleted from the sources must leave the wheel too.
    fs::remove_dir_all(&staged)?;
    fs::create_dir(&staged)?;
    for name in SOURCES {
        println!("cargo::rerun-if-changed=../{name}");
        copy(&Path::new("..").join(name), &staged.join(name))?;
    }
    Ok(())
}

fn copy(source: &Path, target: &Path) -> io::Result<()> {
    if !source.is_dir() {
        return fs::copy(source, target).map(drop);
    }
    fs::create_dir(target)?;
    for entry in fs::read_dir(source)? {
        let name = entry?.file_name();
        copy(&source.join(&name), &target.join(&name))?;
    }
    Ok(())
}
