//! One type for each way in which Rust's standard library keeps objects. It prints its true counts
//! as JSON, and waits until its input ends.
#![allow(dead_code)]

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hint::black_box;
use std::io::Read;
use std::rc::Rc;
use std::sync::{Arc, Barrier, LazyLock, Mutex, OnceLock, Weak};

macro_rules! plain {
    ($($name:ident)*) => {$(
        #[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        struct $name(u64, u8);
    )*};
}
plain!(InVec InSlice InSharedSlice InDeque InList InHeap InTree InTreeSet InMap InSet InOption);
plain!(InRc InArc Expired InOnce InLazy Leaked PerThread InFrame InOtherFrame Cat Dog Removed);

trait Animal {
    fn legs(&self) -> u64;
}
impl Animal for Cat {
    fn legs(&self) -> u64 {
        self.0
    }
}
impl Animal for Dog {
    fn legs(&self) -> u64 {
        self.0 + 1
    }
}

enum Tree {
    Leaf(String),
    Pair(Box<Tree>, Box<Tree>),
    Many(Vec<Tree>),
}

struct Visit {
    time: f64,
    minutes: u64,
    companion: Option<Box<Cat>>,
    gate: String,
}

struct Zoo {
    vec: Vec<InVec>,
    slice: Box<[InSlice]>,
    shared_slice: Arc<[InSharedSlice]>,
    deque: VecDeque<InDeque>,
    list: LinkedList<InList>,
    heap: BinaryHeap<InHeap>,
    tree: BTreeMap<u64, InTree>,
    tree_set: BTreeSet<InTreeSet>,
    map: HashMap<Box<str>, InMap>,
    set: HashSet<InSet>,
    removed: HashMap<u8, Removed>,
    options: Vec<Option<InOption>>,
    rcs: Vec<Rc<RefCell<InRc>>>,
    arc: Arc<Mutex<InArc>>,
    expired: Weak<Expired>,
    boxed: Vec<Box<dyn Animal>>,
    shared: Vec<Rc<dyn Animal>>,
    leaked: &'static [Leaked],
    root: Box<Tree>,
    visits: Vec<Visit>,
}

static ONCE: OnceLock<Vec<InOnce>> = OnceLock::new();
static LAZY: LazyLock<Vec<InLazy>> = LazyLock::new(|| many(4));
static MEET: Barrier = Barrier::new(2);
thread_local!(static PER_THREAD: RefCell<Vec<PerThread>> = RefCell::default());

fn many<T: Default, C: FromIterator<T>>(count: usize) -> C {
    (0..count).map(|_| T::default()).collect()
}

#[inline(never)]
fn other_thread() {
    PER_THREAD.set(many(2));
    let in_frame: Vec<InOtherFrame> = many(21);
    black_box(&in_frame);
    MEET.wait();
    MEET.wait();
    black_box(&in_frame);
}

#[inline(never)]
fn zoo() -> Box<Zoo> {
    let leaf = || Tree::Leaf("a leaf".to_owned());
    let visit = |minutes| Visit { time: 0.5, minutes, companion: None, gate: "north".to_owned() };
    let mut zoo = Box::new(Zoo {
        vec: many(30),
        slice: many(5),
        shared_slice: many(6),
        deque: many(16),
        list: many(7),
        heap: many(8),
        tree: (0..300).map(|key| (key, InTree::default())).collect(),
        tree_set: (0..40).map(|key| InTreeSet(key, 0)).collect(),
        map: (0..50).map(|key| (key.to_string().into(), InMap::default())).collect(),
        set: (0..3).map(|key| InSet(key, 0)).collect(),
        removed: (0..9).map(|key| (key, Removed::default())).collect(),
        options: vec![None, Some(InOption::default()), None, Some(InOption::default())],
        rcs: vec![Rc::default(); 3],
        arc: Arc::default(),
        expired: Arc::downgrade(&Arc::default()),
        boxed: vec![Box::new(Cat::default()), Box::new(Dog::default()), Box::new(Cat::default())],
        shared: vec![Rc::new(Dog::default()), Rc::new(Dog::default())],
        leaked: Box::leak(many(9)),
        root: Box::new(Tree::Pair(Box::new(leaf()), Box::new(Tree::Many(vec![leaf(), leaf()])))),
        visits: (0..100).map(visit).collect(),
    });
    zoo.vec.truncate(10);
    zoo.deque.drain(..9);
    zoo.deque.extend(many::<InDeque, Vec<_>>(5));
    zoo.removed.clear();
    zoo
}

fn main() {
    let (zoo, in_frame) = (zoo(), many::<InFrame, Vec<_>>(20));
    black_box((&zoo, &in_frame, ONCE.get_or_init(|| many(3)), &*LAZY));
    PER_THREAD.set(many(11));
    let thread = std::thread::spawn(other_thread);
    MEET.wait();
    println!(
        "{}",
        r#"{"Zoo": 1, "InVec": 10, "InSlice": 5, "InSharedSlice": 6, "InDeque": 12, "InList": 7,
        "InHeap": 8, "InTree": 300, "InTreeSet": 40, "InMap": 50, "InSet": 3, "Removed": 0,
        "InOption": 2, "InRc": 1, "InArc": 1, "Expired": 0, "Cat": 2, "Dog": 3, "Leaked": 9,
        "Tree": 5, "Visit": 100, "InOnce": 3, "InLazy": 4, "PerThread": 13, "InFrame": 20,
        "InOtherFrame": 21}"#
            .replace('\n', "")
    );
    while std::io::stdin().read(&mut [0]).is_ok_and(|count| count > 0) {}
    MEET.wait();
    thread.join().unwrap();
    black_box((&zoo, &in_frame));
}
