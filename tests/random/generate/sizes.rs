//! The sizes at which a case runs.

use super::dice::Dice;
use crate::language::Extent;

/// Around the widths of warps, blocks and tiles, and the trip counts at which launchers choose another kernel.
const EDGES: [usize; 30] = [
    2, 3, 4, 5, 8, 15, 16, 17, 31, 32, 33, 34, 63, 64, 65, 66, 127, 128, 129, 255, 256, 257, 513, 1023, 1025, 4095,
    4097, 4099, 33000, 140_000,
];

/// Values of `n1`, `n2` and `n3`.
pub type Size = [usize; 3];

#[derive(Default)]
pub struct Sizes {
    pub small: Vec<Size>,
    /// Enough to fill a GPU, and too slow for an emulated one.
    pub large: Vec<Size>,
    /// The value of `nc`.
    pub constant: usize,
}

impl Sizes {
    /// Sizes for the first `rank` extents, with up to about `small` and `large` points. One has an extent of 0 or 1.
    pub fn around_edges(dice: &mut Dice, rank: usize, small: usize, large: usize) -> Sizes {
        let mut empty = size(dice, rank, 300);
        empty[dice.one_of(0..rank)] = dice.one_of([0, 1]);
        let mut full = size(dice, rank, large);
        let longest = (0..rank).max_by_key(|dimension| full[*dimension]).expect("there is a dimension");
        full[longest] =
            full[longest].max(large / full[..rank].iter().map(|count| count + 1).product::<usize>() * full[longest]);
        let small = vec![empty, size(dice, rank, small / 8), size(dice, rank, small), size(dice, rank, small)];
        Sizes { small, large: vec![full], constant: dice.one_of(2..=4) }
    }

    /// For short nests. On a GPU, a thread takes several of their points only if there are a million.
    pub fn for_streaming(dice: &mut Dice, rank: usize) -> Sizes {
        let large = dice.one_of([70_000, 300_000, 1_600_000]);
        Sizes::around_edges(dice, rank, 4500, large)
    }

    /// The most points that loops over these extents can have.
    pub fn most(&self, extents: &[Extent]) -> f64 {
        let count = |size: &Size, extent| match extent {
            "n1" => size[0],
            "n2" => size[1],
            "n3" => size[2],
            _ => self.constant,
        };
        let points = |size| extents.iter().map(|extent| 1.0 + count(size, *extent) as f64).product();
        self.small.iter().chain(&self.large).map(points).fold(1.0, f64::max)
    }
}

fn size(dice: &mut Dice, rank: usize, mut points: usize) -> Size {
    let mut size = [2; 3];
    for (done, dimension) in dice.shuffled((0..rank).collect()).into_iter().enumerate() {
        let most = (points / 3usize.pow((rank - 1 - done) as u32)).max(2);
        let fitting = EDGES.into_iter().rev().filter(|edge| *edge <= most);
        size[dimension] = dice.one_of(fitting.take(if done + 1 == rank { 4 } else { EDGES.len() }));
        points /= size[dimension] + 1;
    }
    size
}
