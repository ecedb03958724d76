//! PTX as words, numbers and signs, and the constant expressions that they make.

use std::ops::Range;

use crate::source::{Diagnostic, ErrorKind, Result, Span};

/// Of brackets, in an operand or an initialiser, and of blocks.
pub(super) const MAX_NESTING: usize = 64;

pub(super) struct Tokens<'a> {
    whole: &'a Span,
    text: &'a str,
    /// Empty at the end.
    pub next: &'a str,
    start: usize,
    previous: Range<usize>,
    /// Of `next`.
    pub line: usize,
}

fn is_of_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%')
}

impl<'a> Tokens<'a> {
    /// `line` is that of the start of `part`.
    pub fn new(whole: &'a Span, part: Range<usize>, line: usize) -> Tokens<'a> {
        let text = &whole.source.text[..part.end];
        let mut tokens = Tokens { whole, text, next: "", start: part.start, previous: 0..0, line };
        tokens.take();
        tokens
    }

    pub fn take(&mut self) -> &'a str {
        let (taken, bytes) = (self.next, self.text.as_bytes());
        self.previous = self.start..self.start + taken.len();
        let mut at = self.previous.end;
        loop {
            let skipped = match bytes[at..] {
                [b' ' | b'\t' | b'\n' | b'\x0c', ..] => 1,
                [b'/', b'/', ..] => self.text[at..].find('\n').unwrap_or(bytes.len() - at),
                [b'/', b'*', ..] => self.text[at + 2..].find("*/").map_or(0, |end| end + 4),
                _ => 0,
            };
            if skipped == 0 {
                break;
            }
            self.line += bytes[at..at + skipped].iter().filter(|&&it| it == b'\n').count();
            at += skipped;
        }
        (self.start, self.next) = (at, &self.text[at..at + length_of_first(&self.text[at..])]);
        taken
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.next == token;
        if is_next {
            self.take();
        }
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn is_at_name(&self) -> bool {
        self.next.bytes().next().is_some_and(|first| is_of_word(first) && !first.is_ascii_digit())
    }

    pub fn is_at_negated_name(&self) -> bool {
        self.text[self.start..].starts_with("-%")
    }

    pub fn is_at_number(&self) -> bool {
        self.next.starts_with(|first: char| first.is_ascii_digit())
    }

    pub fn is_at_directive(&self) -> bool {
        self.next.starts_with('.')
    }

    pub fn name(&mut self) -> Result<&'a str> {
        if self.is_at_name() { Ok(self.take()) } else { Err(self.expected("a name")) }
    }

    /// What lies between the token last taken and the next, on the former's line.
    pub fn comment(&self) -> &'a str {
        self.text[self.previous.end..self.start].split('\n').next().unwrap_or_default()
    }

    pub fn last_taken(&self) -> Range<usize> {
        self.previous.clone()
    }

    pub fn error_at(&self, range: Range<usize>, message: String) -> Diagnostic {
        Diagnostic::new(message).of_kind(ErrorKind::Syntax).at(&self.whole.at(range))
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        if self.next.is_empty() {
            let message = format!("expected {what}, but the PTX ends here");
            return self.error_at(self.last_taken(), message).help("is the file cut short?");
        }
        let found: String = self.next.chars().take(40).collect();
        let message = format!("expected {what} in this PTX, found `{found}`");
        self.error_at(self.start..self.start + self.next.len(), message)
    }

    pub fn require_shallow(&self, depth: usize) -> Result<()> {
        if depth <= MAX_NESTING {
            return Ok(());
        }
        let message = format!("brackets are nested more than {MAX_NESTING} deep");
        Err(self.error_at(self.last_taken(), message))
    }

    /// Takes everything up to `end`, and that too.
    pub fn skip_past(&mut self, end: &str) -> Result<()> {
        while self.next != end && !self.next.is_empty() {
            self.take();
        }
        self.expect(end)
    }

    pub fn integer(&mut self) -> Result<u64> {
        let digits = self.next.trim_end_matches('U');
        let (digits, radix) = match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
            [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
            [b'0', ..] => (digits, 8),
            _ if digits == "WARP_SZ" => ("32", 10),
            _ => (digits, 10),
        };
        let number = u64::from_str_radix(digits, radix).map_err(|_| self.expected("an integer"))?;
        self.take();
        Ok(number)
    }

    pub fn constant(&mut self) -> Result<u64> {
        self.expression(0, 0).map(|number| number as u64)
    }

    /// What follows a name or a register that some bytes are added to.
    pub fn offset(&mut self) -> Result<u64> {
        if matches!(self.next, "+" | "-") { self.constant() } else { Ok(0) }
    }

    fn expression(&mut self, least: usize, depth: usize) -> Result<i64> {
        const LEVELS: [&[&str]; 6] =
            [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/"]];
        self.require_shallow(depth)?;
        let mut left = if self.eat("(") {
            let inner = self.expression(0, depth + 1)?;
            self.expect(")").map(|()| inner)?
        } else if matches!(self.next, "+" | "-" | "~" | "!") {
            match (self.take(), self.expression(LEVELS.len(), depth + 1)?) {
                ("-", operand) => operand.wrapping_neg(),
                ("~", operand) => !operand,
                ("!", operand) => (operand == 0).into(),
                (_, operand) => operand,
            }
        } else {
            self.integer()? as i64
        };
        while let Some(level) = (least..LEVELS.len()).find(|&it| LEVELS[it].contains(&self.next)) {
            let (sign, right) = (self.take(), self.expression(level + 1, depth + 1)?);
            let shift = u32::try_from(right).ok();
            let result = match sign {
                "|" => Some(left | right),
                "^" => Some(left ^ right),
                "&" => Some(left & right),
                "<<" => shift.and_then(|shift| left.checked_shl(shift)),
                ">>" => shift.and_then(|shift| left.checked_shr(shift)),
                "+" => Some(left.wrapping_add(right)),
                "-" => Some(left.wrapping_sub(right)),
                "*" => Some(left.wrapping_mul(right)),
                _ => left.checked_div(right),
            };
            let undefined = || format!("{left} {sign} {right} has no value");
            left = result.ok_or_else(|| self.error_at(self.last_taken(), undefined()))?;
        }
        Ok(left)
    }

    /// Whether a floating-point literal comes next, after any minus sign.
    pub fn is_at_float(&self) -> bool {
        let rest = self.text[self.start..].strip_prefix('-').unwrap_or(self.next);
        match &rest.as_bytes()[..length_of_first(rest)] {
            [b'0', b'f' | b'F' | b'd' | b'D', ..] => true,
            [b'0', b'x' | b'X', ..] => false,
            token @ [b'0'..=b'9', ..] => token.iter().any(|byte| b".eE".contains(byte)),
            _ => false,
        }
    }
}

fn length_of_first(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut end = 1;
    match bytes {
        [] => return 0,
        [b'<', b'<', ..] | [b'>', b'>', ..] => return 2,
        // A comment with no end.
        [b'/', b'*', ..] => return bytes.len(),
        [b'"', ..] => loop {
            match bytes[end..] {
                [b'"', ..] => return end + 1,
                [] | [b'\n', ..] => return end,
                [b'\\', b'"' | b'\\', ..] => end += 2,
                _ => end += 1,
            }
        },
        [first, ..] if is_of_word(*first) || *first == b'.' => {}
        _ => return text.chars().next().map_or(0, char::len_utf8),
    }
    let is_decimal =
        bytes[0].is_ascii_digit() && !bytes.get(1).is_some_and(|it| b"xXfFdD".contains(it));
    loop {
        end += match bytes[end..] {
            [b'e' | b'E', b'+' | b'-', ..] if is_decimal => 2,
            [byte, ..] if is_of_word(byte) => 1,
            // A mnemonic is one word, and `.reg.b32` two.
            [b'.', ..] if bytes[0] != b'.' => 1,
            [b':', b':', ..] => 2,
            _ => return end,
        }
    }
}
