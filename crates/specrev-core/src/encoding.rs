//! Bytes to text and back, so that an edited file is saved the way it was found.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use thiserror::Error;

/// How a file was saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding {
    charset: &'static encoding_rs::Encoding,
    has_bom: bool,
}

#[derive(Debug, Error, PartialEq, Eq)]
pub enum EncodingError {
    #[error("it is not text")]
    Binary,
    #[error("it is not valid {0}")]
    Damaged(&'static str),
    #[error("`{0}` cannot be saved in the file's encoding, {1}")]
    Unrepresentable(char, &'static str),
}

/// Decodes a file. The text holds no byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<(String, Encoding), EncodingError> {
    let (charset, bom_length) =
        encoding_rs::Encoding::for_bom(bytes).unwrap_or_else(|| (guess(bytes), 0));
    let text = charset
        .decode_without_bom_handling_and_without_replacement(&bytes[bom_length..])
        .ok_or(EncodingError::Damaged(charset.name()))?;
    if memchr::memchr(0, text.as_bytes()).is_some() {
        return Err(EncodingError::Binary);
    }
    Ok((text.into_owned(), Encoding { charset, has_bom: bom_length > 0 }))
}

fn guess(bytes: &[u8]) -> &'static encoding_rs::Encoding {
    // Markdown is full of ASCII marks, which UTF-16 pads with a zero on one side.
    let head = &bytes[..bytes.len().min(4096)];
    let zeros = |side: usize| head.iter().skip(side).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd) = memchr::memchr(0, head).map_or((0, 0), |_| (zeros(0), zeros(1)));
    if bytes.len().is_multiple_of(2) && even.max(odd) * 20 > head.len() {
        if odd > even * 4 {
            return UTF_16LE;
        } else if even > odd * 4 {
            return UTF_16BE;
        }
    }
    if encoding_rs::Encoding::utf8_valid_up_to(bytes) == bytes.len() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Deny)
}

impl Encoding {
    pub fn name(self) -> &'static str {
        self.charset.name()
    }

    pub fn encode(self, text: &str) -> Result<Vec<u8>, EncodingError> {
        let marked = self.has_bom.then_some("\u{feff}").into_iter().chain([text]);
        if self.charset == UTF_16LE {
            return Ok(marked.flat_map(str::encode_utf16).flat_map(u16::to_le_bytes).collect());
        } else if self.charset == UTF_16BE {
            return Ok(marked.flat_map(str::encode_utf16).flat_map(u16::to_be_bytes).collect());
        } else if self.charset == UTF_8 {
            return Ok(marked.flat_map(str::bytes).collect());
        }
        match self.charset.encode(text) {
            (bytes, _, false) => Ok(bytes.into_owned()),
            (_, _, true) => {
                let is_lost = |c: &char| self.charset.encode(c.encode_utf8(&mut [0; 4])).2;
                let lost = text.chars().find(is_lost).unwrap_or(char::REPLACEMENT_CHARACTER);
                Err(EncodingError::Unrepresentable(lost, self.name()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "# Café\r\n\r\nLe résumé est déjà prêt à être envoyé.\r\n";

    #[test]
    fn every_encoding_comes_back_byte_for_byte() {
        let units = || TEXT.encode_utf16();
        let saved: [Vec<u8>; 6] = [
            TEXT.into(),
            format!("\u{feff}{TEXT}").into(),
            [0xFEFF].into_iter().chain(units()).flat_map(u16::to_le_bytes).collect(),
            units().flat_map(u16::to_le_bytes).collect(),
            units().flat_map(u16::to_be_bytes).collect(),
            encoding_rs::WINDOWS_1252.encode(TEXT).0.into_owned(),
        ];
        for bytes in saved {
            let (text, encoding) = decode(&bytes).unwrap();
            assert_eq!(text, TEXT, "{}", encoding.name());
            assert_eq!(encoding.encode(&text).unwrap(), bytes);
        }
    }

    #[test]
    fn a_character_the_encoding_lacks_is_refused() {
        let (_, encoding) = decode(&encoding_rs::WINDOWS_1252.encode(TEXT).0).unwrap();
        let refused = EncodingError::Unrepresentable('→', "windows-1252");
        assert_eq!(encoding.encode("a → b"), Err(refused));
    }

    #[test]
    fn binary_data_is_not_text() {
        assert!(decode(b"PK\x03\x04\x00\x00\x00\x00\x08\x00\x00\x00").is_err());
    }
}
