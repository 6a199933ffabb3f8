package service

// Encoded is a T as JSON. The answers that are asked for most are cached in this form, which is small and
// ready to send.
type Encoded[T any] []byte

// JSON returns the bytes, which must not be changed.
func (e Encoded[T]) JSON() []byte { return e }
