package inbox

import (
	"fmt"
	"slices"
	"time"

	"tidings/model"
)

// QuietHours are the times on the user's clock between which no mail or push goes out, as in "22:00".
type QuietHours struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// TimingInput is the part of a change of preferences that says when a user may be reached.
type TimingInput struct {
	Digest     model.Optional[model.DigestFrequency] `json:"digest"`
	QuietHours model.Optional[*QuietHours]           `json:"quietHours"`
}

var digestFrequencies = []model.DigestFrequency{model.DigestSoon, model.DigestDaily, model.DigestWeekly, model.DigestNever}

// ApplyTo returns the timing with the input's changes, or why they are not valid.
func (in TimingInput) ApplyTo(timing model.Timing) (model.Timing, error) {
	timing.Digest = in.Digest.Or(timing.Digest)
	if timing.Digest != "" && !slices.Contains(digestFrequencies, timing.Digest) {
		return timing, model.Errorf(model.Invalid, "invalid_field", "digest must be soon, daily, weekly or never")
	}
	if !in.QuietHours.Given {
		return timing, nil
	}
	timing.QuietFrom, timing.QuietTo = 0, 0
	hours := in.QuietHours.Value
	if hours == nil {
		return timing, nil
	}
	from, fromErr := time.Parse("15:04", hours.From)
	to, toErr := time.Parse("15:04", hours.To)
	if fromErr != nil || toErr != nil || from.Equal(to) {
		return timing, model.Errorf(model.Invalid, "invalid_field", `quietHours needs two different times, as in {"from": "22:00", "to": "07:00"}, or null`)
	}
	minutes := func(clock time.Time) int16 { return int16(clock.Hour()*60 + clock.Minute()) }
	timing.QuietFrom, timing.QuietTo = minutes(from), minutes(to)
	return timing, nil
}

// QuietHoursOf returns nil if the timing has none.
func QuietHoursOf(timing model.Timing) *QuietHours {
	if timing.QuietFrom == timing.QuietTo {
		return nil
	}
	clock := func(minutes int16) string { return fmt.Sprintf("%02d:%02d", minutes/60, minutes%60) }
	return &QuietHours{From: clock(timing.QuietFrom), To: clock(timing.QuietTo)}
}
