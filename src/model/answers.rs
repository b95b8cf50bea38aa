//! Where predictions are written, and the rule that makes the class the argmax of the probabilities.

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
}

impl<'a> Answers<'a> {
    /// The answers of `rows` rows at a time.
    pub fn chunks(self, rows: usize) -> Box<dyn ExactSizeIterator<Item = Answers<'a>> + Send + 'a> {
        match self {
            Self::Classes(classes) => Box::new(classes.chunks_mut(rows).map(Answers::Classes)),
            Self::Probabilities { cells, class_count } => Box::new(
                cells.chunks_mut(rows * class_count).map(move |cells| Answers::Probabilities { cells, class_count }),
            ),
        }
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
                if rival == *top {
                    *top = top.next_up();
                }
            }
        }
    }
}
