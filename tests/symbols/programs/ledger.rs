// Reads a dropped box through a raw pointer.
mod ledger {
    pub struct Entry<T>(pub *const T);

    impl<T: Copy> Entry<T> {
        #[inline(never)]
        pub fn amount(&self) -> T {
            unsafe { std::ptr::read_volatile(self.0) } /* USE */
        }
    }
}

fn main() {
    let boxed = Box::new(7u64);
    let entry = ledger::Entry(&*boxed as *const u64);
    drop(boxed); /* FREE */
    std::process::exit((entry.amount() == 12345) as i32);
}
