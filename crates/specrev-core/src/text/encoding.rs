//! Bytes to text and back. Text is UTF-8, or UTF-16 with a byte-order mark; nothing is guessed.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use thiserror::Error;

use super::Source;

/// How a file was saved, so that it can be saved that way again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding {
    charset: &'static encoding_rs::Encoding,
    has_bom: bool,
}

#[derive(Debug, Error, PartialEq, Eq)]
pub enum EncodingError {
    #[error("line {line} is not valid {charset}")]
    Invalid { line: usize, charset: &'static str },
    #[error("it is not text in UTF-8, as line {line} holds a zero byte")]
    ZeroByte { line: usize },
}

/// Decodes a file. The text holds no byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<(String, Encoding), EncodingError> {
    let (text, charset, has_errors) = UTF_8.decode(bytes);
    let line_of = |offset| Source::new("", &*text).line_of(offset);
    if let Some(zero) = memchr::memchr(0, text.as_bytes()) {
        return Err(EncodingError::ZeroByte { line: line_of(zero) });
    }
    if has_errors {
        // A UTF-8 file may hold replacement characters of its own before the bad byte.
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let own = valid.matches(char::REPLACEMENT_CHARACTER).count();
        let bad = text.match_indices(char::REPLACEMENT_CHARACTER).nth(own);
        let line = line_of(bad.map_or(0, |(offset, _)| offset));
        return Err(EncodingError::Invalid { line, charset: charset.name() });
    }
    let has_bom = encoding_rs::Encoding::for_bom(bytes).is_some();
    Ok((text.into_owned(), Encoding { charset, has_bom }))
}

/// For bytes that are only read and never saved, such as a program's output or one side of a diff.
pub fn lossy(bytes: &[u8]) -> String {
    UTF_8.decode(bytes).0.into_owned()
}

impl EncodingError {
    /// How to turn the file of this name into UTF-8.
    pub fn help(&self, file: &str) -> String {
        let convert = |from| format!("`iconv -f {from} -t UTF-8 \"{file}\" > converted.txt`");
        match self {
            Self::Invalid { charset: "UTF-8", .. } => format!(
                "retype the character on that line; if the whole file is in another encoding, name it in {}",
                convert("WINDOWS-1252")
            ),
            Self::Invalid { .. } => "retype the character on that line".to_owned(),
            Self::ZeroByte { .. } => {
                format!("remove it; if the file is UTF-16, convert it with {}", convert("UTF-16LE"))
            }
        }
    }
}

impl Encoding {
    pub fn is_utf8(self) -> bool {
        self.charset == UTF_8
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let marked = self.has_bom.then_some("\u{feff}").into_iter().chain([text]);
        if self.charset == UTF_16LE {
            marked.flat_map(str::encode_utf16).flat_map(u16::to_le_bytes).collect()
        } else if self.charset == UTF_16BE {
            marked.flat_map(str::encode_utf16).flat_map(u16::to_be_bytes).collect()
        } else {
            marked.flat_map(str::bytes).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "# Café\r\n\r\nLe résumé est déjà prêt à être envoyé.\r\n";

    #[test]
    fn every_encoding_comes_back_byte_for_byte() {
        let marked = format!("\u{feff}{TEXT}");
        let saved: [Vec<u8>; 4] = [
            TEXT.into(),
            marked.clone().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for bytes in saved {
            let (text, encoding) = decode(&bytes).unwrap();
            assert_eq!(text, TEXT, "{encoding:?}");
            assert_eq!(encoding.encode(&text), bytes);
        }
    }

    #[test]
    fn anything_else_is_refused_with_its_line() {
        let invalid = |line| Err(EncodingError::Invalid { line, charset: "UTF-8" });
        let stray = ["Срок \u{fffd}\rзайма\n".as_bytes(), b"\xa0", "дней\n".as_bytes()].concat();
        assert_eq!(decode(&stray), invalid(3));
        assert_eq!(decode(&encoding_rs::WINDOWS_1252.encode(TEXT).0), invalid(1));

        let unmarked: Vec<u8> = TEXT.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode(&unmarked), Err(EncodingError::ZeroByte { line: 1 }));
    }
}
