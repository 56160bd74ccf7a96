// Unkeyed literals, and what sees a struct's fields in their order.
package main

import (
	bytes "encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"
)

// expect main.Item patched
type Item struct {
	// Whether it is for sale.
	listed bool
	price  float64 `unit:"cent"`

	description string
	x, y        int16 // on the shelf
}

// expect main.Printed fields_in_order
type Printed struct {
	left   bool
	middle int64
	right  bool
}

// expect main.Encoded fields_in_order
type Encoded struct {
	Open   bool
	Amount float64
	Paid   bool
}

// expect main.Peeked unproven
type Peeked struct {
	kind   uint16
	length uint64
	flags  uint16
}

// expect main.Stored raw_bytes
type Stored struct {
	Tag  uint8
	ID   uint32
	Mode uint8
}

// expect main.Server atomic_alignment
type Server struct {
	name *string
	port int32
	hits int64
	open bool
}

// expect main.Celsius conversion
type Celsius struct {
	exact   bool
	degrees float32
	dry     bool
}

var (
	server  = new(Server)
	outside = Celsius(struct {
		exact   bool
		degrees float32
		dry     bool
	}{degrees: 4})
)

var shelf = map[string][]*Item{
	"top": {{true, 1.5, "cup", 1, 2}, {listed: true, y: 9}},
}

func show(item *Item) {
	fmt.Println(item.listed, item.price, item.description, item.x, item.y)
}

func main() {
	show(&Item{
		false,
		2.5,
		"plate",
		3,
		4,
	})
	for _, item := range shelf["top"] {
		show(item)
	}
	fmt.Printf("%v\n", Printed{true, 2, false})
	text, _ := json.Marshal(&Encoded{true, 2, false})
	fmt.Println(string(text))
	bytes.Write(os.Stdout, bytes.LittleEndian, &Stored{1, 2, 3})
	fmt.Println(atomic.AddInt64(&server.hits, 1), outside.degrees)
	peeked := &Peeked{1, 2, 3}
	fmt.Println((*[12]uint16)(unsafe.Pointer(peeked))[8])
}
