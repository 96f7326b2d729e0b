//! The modes of work.h for parking_lot, rayon and crossbeam: crates CRATE MODE THREADS.
use rayon::prelude::*;
use std::hint::black_box;

const ITEMS: usize = 400;
const ITEM_STEPS: usize = 300_000;

/// A macro, so that its time is its caller's.
macro_rules! compute {
    ($steps:expr) => {
        let mut state = black_box(1u64);
        for _ in 0..$steps {
            state = state.wrapping_mul(6364136223846793005) ^ (state >> 29);
        }
        black_box(state);
    };
}

#[inline(never)]
fn transform() {
    compute!(ITEM_STEPS);
}

#[inline(never)]
fn prepare_input(mode: &str) {
    if mode == "serial" {
        compute!(2 * ITEMS / 3 * ITEM_STEPS);
    }
}

#[inline(never)]
fn update_ledger<Guard>(lock: impl Fn() -> Guard) {
    compute!(ITEM_STEPS / 10);
    let guard = lock();
    compute!(ITEM_STEPS);
    drop(guard);
    compute!(1);
}

fn run_team(threads: usize, member: impl Fn() + Sync, leader: impl FnOnce()) {
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(&member);
        }
        leader();
    });
}

fn with_parking_lot(mode: &str, threads: usize) {
    let ledger = parking_lot::Mutex::new(());
    let is_ready = parking_lot::Mutex::new(false);
    let opened = parking_lot::Condvar::new();
    let member = || {
        opened.wait_while(&mut is_ready.lock(), |is_ready| !*is_ready);
        for _ in 0..ITEMS / threads {
            match mode {
                "convoy" => update_ledger(|| ledger.lock()),
                _ => transform(),
            }
        }
    };
    run_team(threads, member, || {
        prepare_input(mode);
        *is_ready.lock() = true;
        opened.notify_all();
    });
}

fn with_rayon(mode: &str, threads: usize) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    pool.build_global().expect("cannot start the pool");
    let ledger = std::sync::Mutex::new(());
    let half = || {
        (0..ITEMS / 2).into_par_iter().for_each(|_| match mode {
            "convoy" => update_ledger(|| ledger.lock()),
            _ => transform(),
        })
    };
    half();
    prepare_input(mode);
    half();
}

fn with_crossbeam(mode: &str, threads: usize) {
    let ledger = crossbeam::sync::ShardedLock::new(());
    let (sender, receiver) = crossbeam::channel::unbounded();
    let member = || {
        for _ in &receiver {
            match mode {
                "convoy" => update_ledger(|| ledger.write()),
                _ => transform(),
            }
        }
    };
    run_team(threads, member, move || {
        prepare_input(mode);
        (0..ITEMS).for_each(|item| sender.send(item).expect("the team has ended"));
    });
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    let threads = words.get(3).and_then(|count| count.parse().ok());
    match (threads, words.get(1).map(String::as_str)) {
        (Some(threads), Some("parking_lot")) => with_parking_lot(&words[2], threads),
        (Some(threads), Some("rayon")) => with_rayon(&words[2], threads),
        (Some(threads), Some("crossbeam")) => with_crossbeam(&words[2], threads),
        _ => {
            eprintln!("usage: crates parking_lot|rayon|crossbeam MODE THREADS");
            std::process::exit(2);
        }
    }
}
