package userjson

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Line is a line of JSON Lines, numbered from 1. Text is valid until the next is read.
type Line struct {
	Number int64
	Text   []byte
}

// Lines yields the lines that are not blank, and ends after an error. Of a line over longest bytes it
// yields only enough to show that.
func Lines(in io.Reader, longest int) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		reader := bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), longest+len("\r\n"))
		var err error
		for line := (Line{Number: 1}); err == nil; line.Number++ {
			line.Text, err = reader.ReadSlice('\n')
			switch {
			case err == nil, errors.Is(err, io.EOF):
				line.Text = bytes.Trim(line.Text, " \t\r\n\uFEFF") // Files that were joined have a BOM each.
			case !errors.Is(err, bufio.ErrBufferFull):
				line.Text = nil
			}
			if len(line.Text) > 0 && !yield(line, nil) {
				return
			}
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = reader.ReadSlice('\n')
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(Line{}, err)
		}
	}
}
