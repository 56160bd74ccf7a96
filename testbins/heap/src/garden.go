// Builds a heap through each of Go's own containers, leaves some garbage, and prints the true counts.
// With DUMP in its environment, it dumps core instead of waiting for its input to end.
package main

import (
	"runtime"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"syscall"
)

type Seed struct {
	wet   bool
	grams int64
	sown  bool
}
type InSlice Seed
type InTail Seed
type InMap Seed
type InSmallMap Seed
type BehindMap Seed
type InChannel Seed
type BehindChannel Seed
type Boxed Seed
type Behind Seed
type Shared Seed
type Parked Seed
type Garbage Seed
type Large struct {
	next  *Large
	label string
	cells [125]int64
}
type Flat struct{ cells [128]int64 }

type Grower interface{ grow() }

func (b *Behind) grow() { b.grams++ }

type Garden struct {
	row     []InSlice
	tail    []InTail
	plots   map[int]InMap
	few     map[int]InSmallMap
	named   map[string]*BehindMap
	values  chan InChannel
	links   chan *BehindChannel
	things  []any
	growers []Grower
	shared  atomic.Pointer[Shared]
	large   *Large
	flat    *Flat
}

var garden = new(Garden)
var parked []Parked
var dropped *Garbage

//go:noinline
func park(ready, done chan int, count int) {
	own := make([]Parked, count)
	ready <- 1
	<-done
	parked = own
}

func main() {
	debug.SetTraceback("crash")
	garden.tail = make([]InTail, 64)[10:]
	garden.plots, garden.few, garden.named = map[int]InMap{}, map[int]InSmallMap{1: {}, 2: {}}, map[string]*BehindMap{}
	garden.values, garden.links = make(chan InChannel, 16), make(chan *BehindChannel, 16)
	for i := 0; i < 3000; i++ {
		garden.row = append(garden.row, InSlice{grams: int64(i)})
		garden.plots[i] = InMap{}
	}
	for i := 0; i < 500; i++ {
		garden.named["the name of plant "+strconv.Itoa(i)] = new(BehindMap)
		garden.things = append(garden.things, Boxed{grams: int64(i)})
		garden.growers = append(garden.growers, new(Behind))
	}
	for i := 0; i < 22; i++ {
		if i >= 12 {
			<-garden.values
			<-garden.links
		}
		garden.values <- InChannel{}
		garden.links <- new(BehindChannel)
		garden.large = &Large{next: garden.large, label: "a constant"}
	}
	garden.shared.Store(new(Shared))
	ready, done := make(chan int), make(chan int)
	go park(ready, done, 70)
	<-ready
	runtime.GC()
	debug.SetGCPercent(-1)
	for i := 0; i < 1000; i++ {
		dropped = new(Garbage)
	}
	dropped = nil
	syscall.Write(1, []byte(`{"InSlice": 3000, "InTail": 64, "InMap": 3000, "InSmallMap": 2, "BehindMap": 500, `+
		`"InChannel": 12, "BehindChannel": 12, "Boxed": 500, "Behind": 500, "Shared": 1, "Parked": 70, `+
		`"Garbage": 0, "Large": 22}`+"\n"))
	if _, dumps := syscall.Getenv("DUMP"); dumps {
		panic("dump")
	}
	syscall.Read(0, make([]byte, 1))
}
