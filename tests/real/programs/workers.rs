//! Threads, channels, a panic, and a child that runs into Rust's stack guard.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::mpsc;
use std::{env, fs, panic, thread};

#[allow(unconditional_recursion)]
fn recurse(depth: u64) -> u64 {
    let frame = [depth; 100];
    recurse(depth + 1) + frame[depth as usize % 100]
}

fn count_words() -> usize {
    let (sender, receiver) = mpsc::channel();
    for seed in 1..5 {
        let sender = sender.clone();
        thread::spawn(move || (0..5000).for_each(|i| sender.send((i * seed).to_string()).unwrap()));
    }
    drop(sender);
    let mut counts = BTreeMap::new();
    for word in receiver {
        *counts.entry(word).or_insert(0) += 1;
    }
    counts.len()
}

fn main() {
    if env::args().len() > 1 {
        thread::spawn(|| recurse(0)).join().unwrap();
    }
    println!("{}", count_words());
    println!("{}", panic::catch_unwind(|| panic!("on purpose")).is_err());

    let child = Command::new(env::current_exe().unwrap()).arg("overflow").output().unwrap();
    println!("{}", String::from_utf8_lossy(&child.stderr).contains("overflowed its stack"));
    thread::spawn(|| fs::write("note", "tripwire").unwrap()).join().unwrap();
}
