//go:build !unix

package store

// HandleSuspension has nothing to do where a terminal cannot suspend a process.
func HandleSuspension() {}
