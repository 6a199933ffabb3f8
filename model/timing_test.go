package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
)

// In 2027, Berlin's clocks go from 02:00 to 03:00 on 28 March, and from 03:00 back to 02:00 on 31 October.
func TestDigestTime(t *testing.T) {
	night := model.Timing{QuietFrom: 22 * 60, QuietTo: 7 * 60}
	untilHalfPastTwo := model.Timing{QuietFrom: 22 * 60, QuietTo: 2*60 + 30}
	daily, weekly := model.Timing{Digest: model.DigestDaily}, model.Timing{Digest: model.DigestWeekly}
	berlin, err := model.LoadZone("Europe/Berlin")
	require.NoError(t, err)

	for name, c := range map[string]struct {
		timing         model.Timing
		earliest, want string
	}{
		"no quiet hours":             {model.Timing{}, "2027-01-04T00:00:00+01:00", "2027-01-04T00:00:00+01:00"},
		"just before them":           {night, "2027-01-04T21:59:59+01:00", "2027-01-04T21:59:59+01:00"},
		"at their start":             {night, "2027-01-04T22:00:00+01:00", "2027-01-05T07:00:00+01:00"},
		"after midnight":             {night, "2027-01-05T06:59:30+01:00", "2027-01-05T07:00:00+01:00"},
		"at their end":               {night, "2027-01-05T07:00:00+01:00", "2027-01-05T07:00:00+01:00"},
		"within one day":             {model.Timing{QuietFrom: 12 * 60, QuietTo: 14 * 60}, "2027-01-04T12:00:00Z", "2027-01-04T14:00:00+01:00"},
		"a short night":              {night, "2027-03-27T23:00:00+01:00", "2027-03-28T07:00:00+02:00"},
		"a long night":               {night, "2027-10-30T23:00:00+02:00", "2027-10-31T07:00:00+01:00"},
		"an end that is skipped":     {untilHalfPastTwo, "2027-03-27T23:00:00+01:00", "2027-03-28T03:00:00+02:00"},
		"an end that comes twice":    {untilHalfPastTwo, "2027-10-30T23:00:00+02:00", "2027-10-31T02:30:00+02:00"},
		"before it comes again":      {untilHalfPastTwo, "2027-10-31T02:10:00+01:00", "2027-10-31T02:30:00+01:00"},
		"daily, before eight":        {daily, "2027-01-04T23:30:00Z", "2027-01-05T08:00:00+01:00"},
		"daily, into summer time":    {daily, "2027-03-27T08:00:01+01:00", "2027-03-28T08:00:00+02:00"},
		"daily, in quiet hours":      {model.Timing{Digest: model.DigestDaily, QuietTo: 10 * 60}, "2027-01-04T12:00:00Z", "2027-01-05T10:00:00+01:00"},
		"weekly, early on a Monday":  {weekly, "2027-01-04T07:00:00+01:00", "2027-01-04T08:00:00+01:00"},
		"weekly, into the next year": {weekly, "2027-12-27T09:00:00+01:00", "2028-01-03T08:00:00+01:00"},
	} {
		earliest, err := time.Parse(time.RFC3339, c.earliest)
		require.NoError(t, err)
		assert.Equal(t, c.want, c.timing.DigestTime(earliest, berlin).Format(time.RFC3339), name)
	}
}

func TestLoadZoneTakesOnlyNamesThatMeanTheSameEverywhere(t *testing.T) {
	for _, name := range []string{"UTC", "Asia/Shanghai", "America/Argentina/Buenos_Aires", "Etc/GMT+8"} {
		_, err := model.LoadZone(name)
		assert.NoError(t, err, name)
	}
	for _, name := range []string{"", "Local", "localtime", "+08:00", "Asia//Shanghai", "Asia", "Mars/Olympus"} {
		_, err := model.LoadZone(name)
		assert.Error(t, err, name)
	}
}
