//! The explorer without a terminal or threads: keys go in, and screens come out.

mod behaviour;
mod files;
mod lists;
mod robustness;
mod screens;
mod verdicts;
mod views;

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;

use super::state::State;
use super::update::{Effect, Message, update};
use super::{keys, request, view};
use crate::query::Settings;
use crate::query::explore::{Evaluator, Question};
use crate::render::palette::Colors;
use crate::source::Source;

const TRANSPOSE: [&str; 2] = ["(32,32):(32,1)", "f32; write rows; read columns"];
const ATTENTION: [&str; 2] =
    ["tile_to_shape(Sw<3,3,3> o (8,64):(64,1), (128,64))", "f16; write rows:16; read ldmatrix"];
const MMA: &str = "make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2,_2>>{})";

struct Driver {
    state: State,
    evaluator: Evaluator,
    /// While this is set, effects wait in `pending`, as they do behind a slow thread.
    is_slow: bool,
    pending: Vec<Effect>,
    clipboard: String,
}

/// The key that the table calls `name`.
#[track_caller]
fn key(name: &str) -> Event {
    use KeyCode::*;
    let named = [
        Up, Down, Left, Right, PageUp, PageDown, Home, End, Tab, BackTab, Enter, Esc, Backspace,
        Delete,
    ];
    let modifiers = [KeyModifiers::NONE, KeyModifiers::CONTROL, KeyModifiers::ALT];
    let codes = named.into_iter().chain(('!'..='~').rev().map(Char));
    let mut events = codes.flat_map(|code| modifiers.map(|held| KeyEvent::new(code, held)));
    Event::Key(events.find(|&event| keys::name(event) == name).expect(name))
}

fn mouse(kind: MouseEventKind, column: u16, row: u16) -> Event {
    Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })
}

impl Driver {
    fn new([program, accesses]: [&str; 2]) -> Driver {
        Driver::with_files([program, accesses], Vec::new())
    }

    fn of(program: &str) -> Driver {
        Driver::new([program, ""])
    }

    /// At 80x24, with no colour.
    fn with_files([program, accesses]: [&str; 2], files: Vec<Source>) -> Driver {
        let request = request::parse(accesses).unwrap();
        let question = Question { program: program.to_owned(), request, tile: None };
        let state = State::new(question, !files.is_empty(), Colors::None);
        let evaluator = Evaluator::new(Settings { files, ..Settings::default() }, Vec::new());
        let pending = vec![Effect::Evaluate(state.question.clone())];
        let mut driver =
            Driver { state, evaluator, is_slow: false, pending, clipboard: String::new() };
        driver.send(Event::Resize(80, 24));
        driver
    }

    fn send(&mut self, event: Event) -> &mut Driver {
        self.pending.extend(update(&mut self.state, Message::Terminal(event)));
        if !self.is_slow {
            self.catch_up();
        }
        self
    }

    fn catch_up(&mut self) {
        while !self.pending.is_empty() {
            let message = match self.pending.remove(0) {
                Effect::Reload(question) => {
                    self.evaluator.reload();
                    Message::Answered(Box::new(self.evaluator.answer(question)))
                }
                Effect::Evaluate(question) => {
                    Message::Answered(Box::new(self.evaluator.answer(question)))
                }
                Effect::Preview(question) => {
                    Message::Previewed(Box::new(self.evaluator.answer(question)))
                }
                Effect::Task(task) => task(),
                Effect::Copy(text) => {
                    self.clipboard = text;
                    continue;
                }
                _ => continue,
            };
            self.pending.extend(update(&mut self.state, message));
        }
    }

    /// Keys by their names, with spaces between.
    fn press(&mut self, names: &str) -> &mut Driver {
        names.split(' ').fold(self, |driver, name| driver.send(key(name)))
    }

    fn write(&mut self, text: &str) -> &mut Driver {
        text.chars()
            .fold(self, |driver, letter| driver.send(Event::Key(KeyCode::Char(letter).into())))
    }

    /// Opens a prompt, and answers it.
    fn enter(&mut self, opener: &str, text: &str) -> &mut Driver {
        self.press(opener).press("Ctrl-U").write(text).press("Enter")
    }

    fn click(&mut self, column: u16, row: u16) -> &mut Driver {
        self.send(mouse(MouseEventKind::Down(MouseButton::Left), column, row))
    }

    fn frame(&self) -> Buffer {
        let size = self.state.size;
        let mut terminal = Terminal::new(TestBackend::new(size.width, size.height)).unwrap();
        terminal.draw(|frame| view::view(&self.state, frame)).unwrap().buffer.clone()
    }

    fn screen(&self) -> String {
        let frame = self.frame();
        let line = |row: ratatui::layout::Rect| {
            let text: String = row.positions().map(|at| frame[at].symbol()).collect();
            format!("{}\n", text.trim_end())
        };
        frame.area.rows().map(line).collect()
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Driver {
        let screen = self.screen();
        assert!(screen.contains(text), "`{text}` is not on the screen:\n{screen}");
        self
    }

    #[track_caller]
    fn hides(&mut self, text: &str) -> &mut Driver {
        let screen = self.screen();
        assert!(!screen.contains(text), "`{text}` is on the screen:\n{screen}");
        self
    }

    /// Clicks where the text starts.
    #[track_caller]
    fn click_on(&mut self, text: &str) -> &mut Driver {
        let screen = self.shows(text).screen();
        let (row, line) = screen.lines().enumerate().find(|(_, it)| it.contains(text)).unwrap();
        self.click(line.split(text).next().unwrap().chars().count() as u16, row as u16)
    }

    #[track_caller]
    fn holds(&mut self, program: &str) -> &mut Driver {
        assert_eq!(self.state.expression(), program);
        self
    }
}
