// Functions inlined in each other, in a trait's method inside a module.
use std::hint::black_box;

mod shapes {
    pub struct Ring<T>(pub T);

    pub trait Turn {
        fn turn(&self, times: u64) -> u64;
    }

    #[inline(always)]
    fn innermost(times: u64) -> u64 {
        (0..times).fold(1, |sum, i| super::black_box(sum ^ i))
    }

    impl<T> Turn for Ring<T> {
        #[inline(never)]
        fn turn(&self, times: u64) -> u64 {
            innermost(times) + 1
        }
    }
}

fn main() {
    black_box(black_box(&shapes::Ring(1u8) as &dyn shapes::Turn).turn(black_box(1000)));
}
