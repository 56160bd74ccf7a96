use std::hint::black_box;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sample {
    pub valid: bool,
    pub value: f64,
    pub channel: u16,
}

pub enum Message {
    Ping,
    Reading(Sample),
    Firmware([u8; 1024]),
}

fn main() {
    let sample = Sample { valid: true, value: 0.5, channel: 3 };
    let queue = vec![Message::Ping, Message::Reading(sample), Message::Firmware([0; 1024])];
    println!("{} messages", black_box(queue).len());
}
