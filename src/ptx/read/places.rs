//! `.file` and `.loc`: which line of the source each instruction comes from.

use super::Reader;
use crate::ptx::module::{FileName, Place};
use crate::source::{Result, unescaped};

impl Reader<'_> {
    pub(super) fn file(&mut self) -> Result<()> {
        self.tokens.take();
        let number = self.tokens.integer()?;
        let mut path = self.string()?;
        // Some compilers give the folder and the name apart.
        if self.tokens.next.starts_with('"') {
            path = format!("{path}/{}", self.string()?);
        }
        self.module.files.insert(number, path.into());
        while self.tokens.eat(",") {
            self.tokens.integer()?;
        }
        Ok(())
    }

    fn string(&mut self) -> Result<String> {
        let inner = self.tokens.next.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        let inner = inner.ok_or_else(|| self.tokens.expected("a name in quotes"))?;
        self.tokens.take();
        Ok(unescaped(inner))
    }

    pub(super) fn location(&mut self) -> Result<()> {
        self.tokens.take();
        let (own, mut caller) = (self.position()?, None);
        while self.tokens.eat(",") {
            if self.tokens.eat("inlined_at") {
                // It names the latest `.loc` of that position, which knows its own caller.
                let at = self.position()?;
                let known = self.places.get(&at).copied();
                caller = known.or_else(|| self.add(FileName::Numbered(at[0]), at[1], None));
            } else {
                self.tokens.expect("function_name")?;
                self.tokens.name()?;
                self.tokens.offset()?;
            }
        }
        let caller = caller.or_else(|| self.callers_in_comment());
        self.place = self.add(FileName::Numbered(own[0]), own[1], caller);
        self.places.extend(self.place.map(|place| (own, place)));
        Ok(())
    }

    fn position(&mut self) -> Result<[u64; 3]> {
        Ok([self.tokens.integer()?, self.tokens.integer()?, self.tokens.integer()?])
    }

    /// Triton's `// a.py:1:2 @[ b.py:3:4 @[ c.py:5:6 ] ]`.
    fn callers_in_comment(&mut self) -> Option<usize> {
        let (_, callers) = self.tokens.comment().split_once("@[ ")?;
        callers.rsplit("@[ ").fold(None, |caller, frame| {
            let mut parts = frame.trim_end_matches([' ', ']']).rsplitn(3, ':').skip(1);
            match (parts.next().and_then(|line| line.parse().ok()), parts.next()) {
                (Some(line), Some(file)) => {
                    self.add(FileName::Short(file.to_owned()), line, caller)
                }
                _ => caller,
            }
        })
    }

    fn add(&mut self, file: FileName, line: u64, caller: Option<usize>) -> Option<usize> {
        self.module.places.push(Place { file, line: line as usize, caller });
        Some(self.module.places.len() - 1)
    }
}
