// Command tidings-bench measures Tidings against the direct design.
package main

import "tidings/bench"

func main() { bench.Execute() }
