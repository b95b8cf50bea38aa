//! A value that the first thread to need it makes, while the others wait.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;
use std::{process, thread};

use super::context::Context;
use crate::error::Result;

/// Short beside anything that is worth putting off.
const POLL_INTERVAL: Duration = Duration::from_micros(100);
/// No process of a user has this id.
const NOBODY: u32 = 0;

/// Unlike a lock, it lets a waiting thread be cancelled, and cannot hang a child that is forked during the making.
pub struct OnDemand<T> {
    value: OnceLock<T>,
    /// The process in which a thread is making the value.
    maker: AtomicU32,
}

impl<T> Default for OnDemand<T> {
    fn default() -> Self {
        Self { value: OnceLock::new(), maker: AtomicU32::new(NOBODY) }
    }
}

/// Lets another thread try, however the making ends.
struct Turn<'a>(&'a AtomicU32);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.store(NOBODY, SeqCst);
    }
}

impl<T> OnDemand<T> {
    /// If `make` fails, the next thread to ask tries again.
    pub fn get(&self, context: &Context, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        while self.maker.swap(process::id(), SeqCst) == process::id() {
            context.check()?;
            thread::sleep(POLL_INTERVAL);
        }
        let _turn = Turn(&self.maker);
        match self.value.get() {
            Some(value) => Ok(value),
            None => make().map(|value| self.value.get_or_init(|| value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn one_of_many_threads_makes_the_value() {
        let (cell, calls, context) = (OnDemand::default(), AtomicU32::new(0), Context::new(4, None));
        let make = || {
            thread::sleep(Duration::from_millis(20));
            Ok(calls.fetch_add(1, SeqCst))
        };
        assert_eq!(context.map(0..4, |_| cell.get(&context, make).copied()), Ok(vec![0; 4]));
        assert_eq!(calls.into_inner(), 1);
    }

    #[test]
    fn a_failure_is_not_kept() {
        let (cell, context) = (OnDemand::default(), Context::new(1, None));
        assert_eq!(cell.get(&context, || Err(Error::Cancelled)), Err(Error::Cancelled));
        assert_eq!(cell.get(&context, || Ok(7)), Ok(&7));
    }

    #[test]
    fn a_thread_waits_for_its_own_process_only_and_can_be_cancelled() {
        let context = Context::new(1, Some(&|_| false));
        let being_made_in = |maker| OnDemand { value: OnceLock::new(), maker: AtomicU32::new(maker) };
        assert_eq!(being_made_in(process::id() + 1).get(&context, || Ok(7)), Ok(&7));
        assert_eq!(being_made_in(process::id()).get(&context, || Ok(7)), Err(Error::Cancelled));
    }
}
