//! Where predictions are written, and the rule that makes the class the argmax of the probabilities.

use crate::error::Result;
use crate::runtime::memory;
use crate::target::Task;

/// A class's share of one row's vote.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub class: u16,
    pub probability: f64,
}

pub enum Answers<'a> {
    Classes(&'a mut [u16]),
    /// Zeros, `class_count` a row.
    Probabilities {
        cells: &'a mut [f64],
        class_count: usize,
    },
    Values(&'a mut [f64]),
}

impl<'a> Answers<'a> {
    pub fn suit(&self, task: Task) -> bool {
        match self {
            Self::Classes(_) => task != Task::Regression,
            &Self::Probabilities { class_count, .. } => task == Task::Classification { class_count },
            Self::Values(_) => task == Task::Regression,
        }
    }

    /// The answers of `rows` rows at a time.
    pub fn chunks(self, rows: usize) -> Box<dyn ExactSizeIterator<Item = Answers<'a>> + Send + 'a> {
        match self {
            Self::Classes(classes) => Box::new(classes.chunks_mut(rows).map(Answers::Classes)),
            Self::Probabilities { cells, class_count } => Box::new(
                cells.chunks_mut(rows * class_count).map(move |cells| Answers::Probabilities { cells, class_count }),
            ),
            Self::Values(values) => Box::new(values.chunks_mut(rows).map(Answers::Values)),
        }
    }

    /// Lets `answer` write the answers of just these `rows`, as if they were consecutive.
    pub fn scatter(self, rows: &[usize], answer: impl FnOnce(Answers) -> Result<()>) -> Result<()> {
        fn through<T: bytemuck::Pod>(
            all: &mut [T],
            rows: &[usize],
            width: usize,
            answer: impl FnOnce(&mut [T]) -> Result<()>,
        ) -> Result<()> {
            let mut some = memory::zeroed_grid(rows.len(), width)?;
            answer(&mut some)?;
            rows.iter()
                .zip(some.chunks_exact(width))
                .for_each(|(row, own)| all[row * width..][..width].copy_from_slice(own));
            Ok(())
        }
        match self {
            Self::Classes(all) => through(all, rows, 1, |some| answer(Answers::Classes(some))),
            Self::Probabilities { cells, class_count } => {
                through(cells, rows, class_count, |cells| answer(Answers::Probabilities { cells, class_count }))
            }
            Self::Values(all) => through(all, rows, 1, |some| answer(Answers::Values(some))),
        }
    }

    #[inline(always)]
    pub fn write_value(&mut self, row: usize, value: f64) {
        debug_assert!(value.is_finite());
        let Self::Values(values) = self else { unreachable!("a regressor was asked for classes") };
        values[row] = value;
    }

    /// `shares` may leave out the classes that got nothing. It is not called where only the class is wanted.
    #[inline(always)]
    pub fn write<I: Iterator<Item = Share>>(&mut self, row: usize, winner: u16, shares: impl Fn() -> I) {
        match self {
            Self::Classes(classes) => classes[row] = winner,
            Self::Probabilities { cells, class_count } => {
                let cells = &mut cells[row * *class_count..][..*class_count];
                let mut rival = 0.0;
                for Share { class, probability } in shares() {
                    cells[usize::from(class)] = probability;
                    rival = if class != winner && probability > rival { probability } else { rival };
                }
                let top = &mut cells[usize::from(winner)];
                debug_assert!(*top >= rival);
                if rival == *top {
                    *top = top.next_up();
                }
            }
            Self::Values(_) => unreachable!("a classifier was asked for values"),
        }
    }
}
