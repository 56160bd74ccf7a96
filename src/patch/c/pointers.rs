//! What is done with a pointer: the call that takes it, or a read through it.

use super::declarator::operator;
use crate::patch::text::Node;

pub const MEMORY_FUNCTIONS: [&str; 8] =
    ["memset", "bzero", "explicit_bzero", "memcpy", "memmove", "bcopy", "memcmp", "bcmp"];

/// These move bytes into or out of the program.
pub const TRANSFER_FUNCTIONS: [&str; 17] = [
    "fread",
    "fwrite",
    "read",
    "write",
    "pread",
    "pwrite",
    "send",
    "recv",
    "sendto",
    "recvfrom",
    "ioctl",
    "setsockopt",
    "getsockopt",
    "msgsnd",
    "msgrcv",
    "ReadFile",
    "WriteFile",
];

/// The call that has `argument` as one of its arguments.
pub fn call_around(argument: Node<'_>) -> Option<Node<'_>> {
    argument
        .parent()
        .filter(|list| list.is("argument_list"))?
        .parent()
        .filter(|call| call.is("call_expression"))
}

pub fn is_dereferenced(pointer: Node) -> bool {
    let is_indexed = |parent: Node| {
        parent.is("subscript_expression") && parent.text().replace(' ', "").ends_with("[0]")
    };
    pointer.parent().is_some_and(|parent| {
        is_indexed(parent) || (parent.is("pointer_expression") && operator(parent) == "*")
    })
}
