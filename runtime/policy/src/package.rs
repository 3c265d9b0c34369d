//! A mod as it is stored: a folder with `mod.toml` and `mod.wasm`, or one packed file.

use std::ops::Range;
use std::path::Path;

use wasmparser::{BinaryReader, BinaryReaderError, Parser};

use crate::{FileError, Manifest, Wasm, disk, typed};

pub(crate) const MANIFEST_FILE: &str = "mod.toml";
pub(crate) const WASM_FILE: &str = "mod.wasm";

/// The custom section of a packed mod holds one byte, [`SECTION_VERSION`], and then `mod.toml`.
const SECTION_NAME: &str = "modhost-manifest";
const SECTION_VERSION: u8 = 1;
const CUSTOM_SECTION: u8 = 0;
const HEADER: &[u8] = b"\0asm\x0d\0\x01\0";

/// A mod's manifest and code, before any options are applied.
#[derive(Debug, Clone)]
pub struct Package {
    /// The manifest.
    pub manifest: Manifest,
    /// The code: a folder's `mod.wasm`, or the whole of a packed file.
    pub wasm: Wasm,
}

impl Package {
    /// Reads a built folder or a packed file.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let (manifest, wasm) = Self::open_source(path)?;
        let wasm = wasm.ok_or_else(|| not_built(path))?;
        Ok(Self { manifest, wasm })
    }

    /// Like [`Package::open`], but a folder need not be built yet.
    pub fn open_source(path: &Path) -> Result<(Manifest, Option<Wasm>), FileError> {
        if path.is_dir() {
            return Ok((Self::manifest_at(path)?, read_wasm(&path.join(WASM_FILE))?));
        }
        let wasm = read_wasm(path)?;
        let wasm = wasm.ok_or_else(|| FileError::new(path, "there is no such file or folder"))?;
        let Self { manifest, wasm } = Self::unpack(wasm, path)?;
        Ok((manifest, Some(wasm)))
    }

    /// The manifest alone, without reading a folder's code.
    pub(crate) fn manifest_at(path: &Path) -> Result<Manifest, FileError> {
        match path.is_dir() {
            true => Manifest::read(&path.join(MANIFEST_FILE)),
            false => Ok(Self::open(path)?.manifest),
        }
    }

    /// Reads the manifest out of a packed mod; `file` is for errors.
    pub fn unpack(wasm: Wasm, file: &Path) -> Result<Self, FileError> {
        let sections = sections(wasm.bytes(), SECTION_NAME, file)?;
        let error = |problem, cure| Err(FileError::new(file, problem).with_cure(cure));
        let pack = "make the file with `modhost plugin pack`";
        let manifest = match sections.as_slice() {
            [] => return error("this file carries no manifest", pack),
            [(_, [SECTION_VERSION, text @ ..])] => match str::from_utf8(text) {
                Ok(text) => Manifest::parse(text, file)?,
                Err(_) => return error("this file's manifest is not UTF-8 text", pack),
            },
            [_] => return error("a newer modhost packed this file", "upgrade modhost"),
            _ => return error("this file carries more than one manifest", pack),
        };
        Ok(Self { manifest, wasm })
    }

    /// One component that carries its manifest. The same manifest and code give the same bytes.
    pub fn pack(&self) -> Result<Wasm, FileError> {
        let text = self.manifest.text().as_bytes();
        let sections = sections(self.wasm.bytes(), SECTION_NAME, self.manifest.file())?;
        if matches!(sections.as_slice(), [(_, [SECTION_VERSION, old @ ..])] if old == text) {
            return Ok(self.wasm.clone());
        }
        let mut bytes = self.wasm.bytes().to_vec();
        for (range, _) in sections.into_iter().rev() {
            bytes.drain(range);
        }
        Ok(with_section(bytes, SECTION_NAME, SECTION_VERSION, text))
    }
}

impl Wasm {
    /// A component with no code, whose one custom section holds a version byte and then `data`.
    pub fn carrying(name: &str, version: u8, data: &[u8]) -> Self {
        with_section(HEADER.to_vec(), name, version, data)
    }

    /// The version and data of a component that [`Wasm::carrying`] made under this name.
    pub fn carried(&self, name: &str) -> Option<(u8, &[u8])> {
        let found = sections(self.bytes(), name, Path::new("")).ok()?;
        match *found.first()? {
            (Range { start, .. }, [version, data @ ..]) if start == HEADER.len() => {
                Some((*version, data))
            }
            _ => None,
        }
    }
}

fn with_section(mut bytes: Vec<u8>, name: &str, version: u8, data: &[u8]) -> Wasm {
    let body = [&[name.len() as u8], name.as_bytes(), &[version], data].concat();
    bytes.push(CUSTOM_SECTION);
    let mut size = body.len();
    while size >= 0x80 {
        bytes.push(size as u8 | 0x80);
        size >>= 7;
    }
    bytes.push(size as u8);
    bytes.extend(body);
    Wasm::new(bytes)
}

pub(crate) fn not_built(folder: &Path) -> FileError {
    FileError::new(&folder.join(WASM_FILE), "this mod is not built yet")
        .with_cure(format!("run `modhost plugin build {}`", folder.display()))
}

pub(crate) fn read_wasm(file: &Path) -> Result<Option<Wasm>, FileError> {
    match disk::read(file, Wasm::LIMIT) {
        Ok(bytes) => Ok(Some(Wasm::new(bytes))),
        Err(error) if typed::is_absent(&error) => Ok(None),
        Err(error) => Err(FileError::unreadable(file, &error)),
    }
}

/// Where a section lies in the file, and its data.
type Section<'a> = (Range<usize>, &'a [u8]);

fn sections<'a>(bytes: &'a [u8], name: &str, file: &Path) -> Result<Vec<Section<'a>>, FileError> {
    if !Parser::is_component(bytes) {
        return Err(FileError::new(file, "this is not a WebAssembly component")
            .with_cure("name a mod's folder, or a file made by `modhost plugin pack`"));
    }
    let walk = || -> Result<_, BinaryReaderError> {
        let mut reader = BinaryReader::new(bytes, 0);
        reader.read_bytes(HEADER.len())?;
        let mut found = Vec::new();
        while !reader.eof() {
            let start = reader.current_position();
            let (id, mut section) = (reader.read_u8()?, reader.read_reader()?);
            if id == CUSTOM_SECTION && section.read_string()? == name {
                let data = section.read_bytes(section.bytes_remaining())?;
                found.push((start..reader.current_position(), data));
            }
        }
        Ok(found)
    };
    walk().map_err(|error| {
        FileError::new(file, format!("this component is damaged: {error}"))
            .with_cure("build or download it again")
    })
}
