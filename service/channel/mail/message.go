package mail

import (
	"bytes"
	"encoding/base64"
	netmail "net/mail"
	"slices"
	"strings"

	gomail "github.com/wneessen/go-mail"
)

// encode returns the mail in the form that SMTP carries.
func (m Mail) encode() ([]byte, error) {
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	msg.FromMailAddress(m.From)
	msg.ToMailAddress(&netmail.Address{Address: m.To})
	msg.Subject(literal(m.Subject))
	msg.SetMessageIDWithValue(m.ID)
	msg.SetListUnsubscribe(m.UnsubscribeURL)
	msg.SetListUnsubscribePost()
	msg.SetGenHeader("Auto-Submitted", "auto-generated") // It keeps out-of-office replies from coming back.
	msg.SetBodyString(gomail.TypeTextPlain, m.Text)
	msg.AddAlternativeString(gomail.TypeTextHTML, m.HTML)

	var encoded bytes.Buffer
	_, err := msg.WriteTo(&encoded)
	return encoded.Bytes(), err
}

// literal protects a header's text that looks like an encoded word of RFC 2047. The library would send it as it
// is, and the reader's mail program would decode it into whatever its author had hidden there.
func literal(text string) string {
	if !strings.Contains(text, "=?") {
		return text
	}
	const runesPerWord = 11 // Even at four bytes each, they stay within a word's 75 characters.
	var words []string
	for runes := range slices.Chunk([]rune(text), runesPerWord) {
		words = append(words, "=?UTF-8?b?"+base64.StdEncoding.EncodeToString([]byte(string(runes)))+"?=")
	}
	return strings.Join(words, " ")
}
