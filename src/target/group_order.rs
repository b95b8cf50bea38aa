//! Numbering the user's groups by what their rows hold, so that neither their names nor the order of the rows matter.

use super::Examples;
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::table::Grid;

/// Returns each row's group, renumbered, and puts the identical rows of a sorted `order` in the order of their groups.
///
/// Groups are compared row by row, in content order. Two that hold the same rows are interchangeable.
pub fn groups_by_content(
    rows: &impl Grid,
    examples: &Examples,
    groups: &[u32],
    order: &mut [u32],
    context: &Context,
) -> Result<Vec<u32>> {
    debug_assert_eq!(groups.len(), order.len());
    let are_identical = |&a: &u32, &b: &u32| {
        let (a, b) = (a as usize, b as usize);
        examples.target.compare_rows(a, b).is_eq()
            && examples.weight(a) == examples.weight(b)
            && rows.compare_rows(a, b).is_eq()
    };
    let mut members: Vec<Member> = memory::with_capacity(order.len())?;
    for (content, identical) in order.chunk_by(are_identical).enumerate() {
        context.check_now_and_then(content)?;
        members.extend(identical.iter().map(|&row| Member {
            group: groups[row as usize],
            content: content as u32,
            row,
        }));
    }
    context.sort(&mut members, |a, b| (a.group, a.content).cmp(&(b.group, b.content)))?;
    let mut by_content = memory::collect(members.chunk_by(|a, b| a.group == b.group))?;
    context.sort(&mut by_content, |a, b| a.iter().map(|own| own.content).cmp(b.iter().map(|own| own.content)))?;

    let mut numbers = memory::zeroed::<u32>(groups.len())?;
    for (number, group) in by_content.iter().enumerate() {
        group.iter().for_each(|member| numbers[member.row as usize] = number as u32);
    }
    context
        .sort(&mut members, |a, b| (a.content, numbers[a.row as usize]).cmp(&(b.content, numbers[b.row as usize])))?;
    order.iter_mut().zip(&members).for_each(|(row, member)| *row = member.row);
    Ok(numbers)
}

struct Member {
    group: u32,
    /// The rank of the row among the distinct rows.
    content: u32,
    row: u32,
}
