//! Built as it is, and with `--cfg after`, which makes the edits that are advised.
#![no_std]
extern crate alloc;

use core::{future::ready, hint::black_box};

macro_rules! boxed {
    ($future:expr) => {{
        #[cfg(after)]
        let future = alloc::boxed::Box::pin($future);
        #[cfg(not(after))]
        let future = $future;
        future
    }};
}

async fn read(request: [u8; 100]) {
    let buffer = [0u8; 4000];
    ready(()).await;
    black_box((&buffer, &request));
}

async fn write(id: u64) {
    let buffer = [0u64; 300];
    ready(()).await;
    black_box((&buffer, id));
}

async fn serve(id: u64, retries: u16) {
    let name = [1u8; 21];
    boxed!(read([0; 100])).await;
    ready(retries).await;
    boxed!(write(id)).await;
    black_box(&name);
}

#[unsafe(no_mangle)]
pub fn keep(visit: fn(&dyn Future<Output = ()>)) {
    visit(&serve(1, 2));
}
