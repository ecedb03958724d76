//! `.file` and `.loc`: which line of the source each instruction comes from.

use super::Reader;
use super::inlining::{Call, Loc, Position};
use crate::ptx::module::FileName;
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
        let (own, mut function, mut at) = (self.position()?, None, None);
        while self.tokens.eat(",") {
            if self.tokens.eat("inlined_at") {
                at = Some(self.position()?);
            } else {
                self.tokens.expect("function_name")?;
                function = Some(self.tokens.name()?);
                self.tokens.offset()?;
            }
        }
        let call = at.map(|at| Call { function, at });
        let mut callers =
            call.map(|call| self.inlining.callers_of(call, &mut self.module)).unwrap_or_default();
        if callers.len() != 1 {
            callers = self.callers_in_comment().map_or(callers, |caller| vec![caller]);
        }
        self.inlining.enter(Loc { own, call }, callers, &mut self.module);
        Ok(())
    }

    fn position(&mut self) -> Result<Position> {
        Ok([self.tokens.integer()?, self.tokens.integer()?, self.tokens.integer()?])
    }

    /// Triton's `// a.py:1:2 @[ b.py:3:4 @[ c.py:5:6 ] ]`.
    fn callers_in_comment(&mut self) -> Option<usize> {
        let (_, callers) = self.tokens.comment().split_once("@[ ")?;
        callers.rsplit("@[ ").fold(None, |caller, frame| {
            let mut parts = frame.trim_end_matches([' ', ']']).rsplitn(3, ':').skip(1);
            match (parts.next().and_then(|line| line.parse().ok()), parts.next()) {
                (Some(line), Some(file)) => {
                    let file = FileName::Short(file.to_owned());
                    Some(self.module.add_place(file, line, Vec::from_iter(caller)))
                }
                _ => caller,
            }
        })
    }
}
