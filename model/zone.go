package model

import (
	"errors"
	"regexp"
	"sync"
	"time"
	_ "time/tzdata" // Users' zones must work on a machine that has no zone files.
)

// zoneName leaves out the other spellings of a file's path, so that the cache of zones is bounded.
var zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

var errUnknownZone = errors.New("not the name of a time zone")

// zones maps names to locations, since time.LoadLocation reads a file at each call.
var zones sync.Map

// LoadZone returns the time zone with an IANA name, such as Asia/Shanghai.
func LoadZone(name string) (*time.Location, error) {
	cached, _ := zones.Load(name)
	if zone, ok := cached.(*time.Location); ok {
		return zone, nil
	}
	if name == "Local" || !zoneName.MatchString(name) {
		return nil, errUnknownZone
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, errUnknownZone
	}
	zones.Store(name, zone)
	return zone, nil
}
