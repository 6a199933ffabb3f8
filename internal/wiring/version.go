package wiring

import "runtime/debug"

// Version returns the version that Go recorded when it built the binary.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
