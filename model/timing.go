package model

import "time"

// DigestFrequency is how often a user takes mail. The empty one means DigestSoon.
type DigestFrequency string

// The frequencies.
const (
	DigestSoon   DigestFrequency = "soon"
	DigestDaily  DigestFrequency = "daily"
	DigestWeekly DigestFrequency = "weekly"
	DigestNever  DigestFrequency = "never"
)

// A daily digest goes out at digestHour in the user's time zone, and a weekly one at that hour on digestDay.
const (
	digestHour = 8
	digestDay  = time.Monday
)

// Timing says when a user may be reached outside the inbox.
type Timing struct {
	Digest DigestFrequency
	// QuietFrom and QuietTo are minutes after midnight on the user's clock. They are equal if the user has
	// no quiet hours, and QuietTo is the lower if the hours span midnight.
	QuietFrom, QuietTo int16
}

// DigestTime returns the first time, from earliest on, at which the user takes a digest.
func (t Timing) DigestTime(earliest time.Time, zone *time.Location) time.Time {
	if t.Digest != DigestDaily && t.Digest != DigestWeekly {
		return t.AfterQuietHours(earliest, zone)
	}
	for year, month, day := earliest.In(zone).Date(); ; day++ {
		at := time.Date(year, month, day, digestHour, 0, 0, 0, zone)
		if !at.Before(earliest) && (t.Digest == DigestDaily || at.Weekday() == digestDay) {
			return t.AfterQuietHours(at, zone)
		}
	}
}

// AfterQuietHours returns the first time, from at on, when the user's clock is outside their quiet hours.
func (t Timing) AfterQuietHours(at time.Time, zone *time.Location) time.Time {
	at = at.In(zone)
	for left := t.quietLeft(at); left > 0; left = t.quietLeft(at) {
		end := at.Truncate(time.Minute).Add(left)
		// If summer time starts or ends first, the clock jumps, and must be read again at that moment.
		if _, change := at.ZoneBounds(); change.After(at) && change.Before(end) {
			end = change
		}
		at = end
	}
	return at
}

// quietLeft returns how far the clock has to run from its minute to the end of the quiet hours. It is 0 outside them.
func (t Timing) quietLeft(clock time.Time) time.Duration {
	const minutesInDay = 24 * 60
	sinceStart := func(minute int) int { return (minute - int(t.QuietFrom) + minutesInDay) % minutesInDay }
	length, passed := sinceStart(int(t.QuietTo)), sinceStart(clock.Hour()*60+clock.Minute())
	return time.Duration(max(length-passed, 0)) * time.Minute
}
