//! Parses the values of flags that take a unit, such as `500k` or `20m`.

pub(super) fn tokens(text: &str) -> Result<u64, &'static str> {
    scaled(text, &[("k", 1e3), ("m", 1e6)]).ok_or("write it as 500000, 500k or 2M")
}

pub(crate) fn seconds(text: &str) -> Result<u64, &'static str> {
    let units = [("s", 1.0), ("min", 60.0), ("m", 60.0), ("h", 3600.0)];
    scaled(text, &units).ok_or("write it as 90s, 20m or 1h")
}

pub(crate) fn percent(text: &str) -> Result<u64, &'static str> {
    scaled(text, &[("%", 1.0)]).ok_or("write it as a percentage, such as 50 or 50%")
}

fn scaled(text: &str, units: &[(&str, f64)]) -> Option<u64> {
    let text = text.trim().to_lowercase().replace('_', "");
    let unit = units.iter().find_map(|(unit, scale)| Some((text.strip_suffix(unit)?, *scale)));
    let (number, scale) = unit.unwrap_or((&text, 1.0));
    let number: f64 = number.trim().parse().ok()?;
    (number.is_finite() && number >= 0.0).then(|| (number * scale).ceil() as u64)
}
