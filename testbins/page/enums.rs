// An enum with a tag, one with a niche, one with a large variant, and a future.
pub enum Shape {
    Dot,
    Circle(u16),
    Square { side: u64, filled: bool },
}

pub enum Niche {
    Nothing,
    Boxed(Box<u32>),
}

pub enum Message {
    Ping,
    Data([u64; 64]),
}

async fn download(buffer: [u8; 300]) -> u8 {
    let retries = buffer[0];
    std::future::ready(()).await;
    let checksum = u64::from(retries);
    std::future::ready(checksum).await as u8 + buffer[1]
}

#[no_mangle]
pub fn keep(_: &Shape, _: &Niche, _: &Message) -> Box<dyn std::future::Future<Output = u8>> {
    Box::new(download([0; 300]))
}

pub mod wire {
    pub struct Frame(pub [u64; 40]);

    #[no_mangle]
    pub fn send(_: &Frame) {}
}
