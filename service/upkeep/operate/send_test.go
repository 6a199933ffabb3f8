package operate_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tidings/event"
	"tidings/service/upkeep/operate"
)

func FuzzReadEvents(f *testing.F) {
	f.Add([]byte("\uFEFF{\"topic\":\"audit\"}\r\n\r\n{\"topic\":\"audit\",\"data\":{\"a\":1}}"))
	f.Add([]byte("\xff\xfe{\x00"))
	f.Fuzz(func(t *testing.T, input []byte) {
		events, err := operate.ReadEvents("", bytes.NewReader(input), nil)
		require.Equal(t, err == nil, len(events) > 0, "it returns all the events or none")
		for _, e := range events {
			value, err := event.Encode(&e)
			require.NoError(t, err)
			_, err = event.Decode("", value)
			require.NoError(t, err, "what is accepted must not become a dead letter")
		}
	})
}

func TestSendReadsDatesAsImportDoes(t *testing.T) {
	parse := func(spelling string, zone *time.Location) (event.Event, error) {
		return operate.ParseEvent("audit", []byte(`{"time":`+spelling+`,"data":{"big":9007199254740993,"tag":"<b>"}}`), zone)
	}
	for _, spelling := range []string{`"2024-03-09T06:30:00Z"`, `"2024-03-09 14:30:00.000+0800"`, `1709965800000`, `"2024年3月9日 14:30"`} {
		e, err := parse(spelling, time.FixedZone("", 8*3600))
		require.NoError(t, err)
		require.Equal(t, time.Date(2024, 3, 9, 6, 30, 0, 0, time.UTC), e.Time, spelling)
		require.Equal(t, event.Data{"big": []byte("9007199254740993"), "tag": []byte(`"<b>"`)}, e.Data)
	}
	_, err := parse(`"2024-03-09 14:30:00"`, nil)
	require.ErrorContains(t, err, "--timezone")
	_, err = parse(`"03/09/2024"`, time.UTC)
	require.ErrorContains(t, err, `time "03/09/2024" is not a date`)
}
