//! Noticing numbers whose point may separate thousands, as in `870` and `3.420`.

use super::spelling::Spelling;

/// What a column's number cells show. Decimals soon have one with another count of digits, which settles it.
#[derive(Clone, Debug, Default)]
pub struct ThousandsEvidence {
    is_settled: bool,
    has_small_integer: bool,
    example: Option<String>,
}

impl ThousandsEvidence {
    pub fn new(spelling: &Spelling) -> Self {
        Self { is_settled: spelling.decimal.is_some() || spelling.thousands.is_some(), ..Self::default() }
    }

    #[inline]
    pub fn observe(&mut self, number: &[u8]) {
        if self.is_settled {
            return;
        }
        let is_digits = |bytes: &[u8]| bytes.iter().all(u8::is_ascii_digit);
        let sign = number.iter().position(|byte| byte.is_ascii_digit() || *byte == b'.').unwrap_or(0);
        match &number[sign..] {
            small if small.len() <= 3 && is_digits(small) => self.has_small_integer = true,
            [b'1'..=b'9', rest @ .., b'.', a, b, c]
                if rest.len() < 3 && is_digits(rest) && is_digits(&[*a, *b, *c]) =>
            {
                self.example.get_or_insert_with(|| String::from_utf8_lossy(number).into_owned());
            }
            _ => self.is_settled = true,
        }
    }

    /// With the evidence of later rows.
    pub fn merged(self, later: Self) -> Self {
        Self {
            is_settled: self.is_settled || later.is_settled,
            has_small_integer: self.has_small_integer || later.has_small_integer,
            example: self.example.or(later.example),
        }
    }

    /// A cell that could be read either way, if the column gives reason to doubt.
    pub fn doubtful_cell(self, spelling: &Spelling) -> Option<String> {
        self.example.filter(|_| !self.is_settled && (self.has_small_integer || spelling.suspects_thousands))
    }
}
