// A future that grows from one version to the next.
#![no_std]

pub struct Request { pub id: u8 }

async fn serve(request: Request) {
    let buffer = [request.id; if cfg!(old) { 100 } else { 800 }];
    core::future::ready(()).await;
    core::hint::black_box(&buffer);
}

#[no_mangle]
pub fn keep() {
    core::hint::black_box(&serve(Request { id: 1 }));
}
