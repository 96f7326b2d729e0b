//! Counts words in a HashMap. By default all threads share one, under a Mutex; with a mode each has
//! its own, and "serial" first sorts a long index while the threads wait.
//! usage: words THREADS [fix | serial]
use std::collections::HashMap;
use std::sync::{Barrier, Mutex};

const PAGES: u64 = 12_000;
const WORDS_PER_PAGE: u64 = 1000;

fn mix(seed: u64) -> u64 {
    seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23)
}

#[inline(never)]
fn count_page(counts: &Mutex<HashMap<u64, u64>>, page: u64) {
    let mut counts = counts.lock().unwrap();
    for word in 0..WORDS_PER_PAGE {
        *counts.entry(mix(page + word) % 500).or_insert(0) += 1;
    }
}

#[inline(never)]
fn sort_index() -> u64 {
    let mut index: Vec<u64> = (0..200_000).collect();
    for _ in 0..40 {
        index.iter_mut().for_each(|entry| *entry = mix(*entry));
        index.sort_unstable();
    }
    index[1]
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let threads: u64 = arguments[1].parse().unwrap();
    let mode = arguments.get(2).map(String::as_str);
    let shared = Mutex::new(HashMap::new());
    let start = Barrier::new(threads as usize + 1);
    std::thread::scope(|scope| {
        for thread in 0..threads {
            let (shared, start) = (&shared, &start);
            scope.spawn(move || {
                let own = Mutex::new(HashMap::new());
                start.wait();
                for page in PAGES * thread / threads..PAGES * (thread + 1) / threads {
                    count_page(if mode.is_none() { shared } else { &own }, page);
                }
            });
        }
        if mode == Some("serial") {
            println!("{}", sort_index());
        }
        start.wait();
    });
}
