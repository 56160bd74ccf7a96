// Prints the size classes of Go's runtime up to 64 KiB, which `append` rounds a capacity up to.
package main

import "fmt"

func main() {
	for request := 1; request <= 65536; request++ {
		request = cap(append([]byte(nil), make([]byte, request)...))
		fmt.Print(" ", request)
	}
	fmt.Println()
}
