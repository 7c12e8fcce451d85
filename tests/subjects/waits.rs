// usage: waits lock|idle MS   Four workers queue for CACHE, or for jobs that never come.
use std::sync::{mpsc, Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

static CACHE: Mutex<u64> = Mutex::new(0);

#[inline(never)]
fn update_cache() {
    let mut count = CACHE.lock().unwrap();
    thread::sleep(Duration::from_millis(5));
    *count += 1;
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let length = Duration::from_millis(arguments[2].parse().unwrap());
    let (is_idle, start) = (arguments[1] == "idle", Instant::now());
    let (_sender, receiver) = mpsc::channel::<u64>();
    let jobs = Arc::new(Mutex::new(receiver));
    for number in 0..4 {
        let jobs = Arc::clone(&jobs);
        let work = move || {
            while is_idle && jobs.lock().unwrap().recv().is_ok() {}
            while start.elapsed() < length {
                update_cache();
                thread::sleep(Duration::from_micros(200));
            }
        };
        thread::Builder::new().name(format!("worker-{number}")).spawn(work).unwrap();
    }
    thread::sleep(length);
}
