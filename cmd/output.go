package cmd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

const (
	jsonFlag   = "json"
	timeLayout = "2006-01-02T15:04:05.000Z07:00"
)

// withJSON gives a command and its subcommands the flag that output reads.
func withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.PersistentFlags().Bool(jsonFlag, false, "print JSON, for scripts")
	return cmd
}

// output prints a value as one line of JSON under --json, and otherwise the table that fill makes.
func output(cmd *cobra.Command, value any, fill func(t table)) error {
	if asJSON, _ := cmd.Flags().GetBool(jsonFlag); asJSON {
		var line bytes.Buffer
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(value); err != nil {
			return err
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), printable(strings.TrimSuffix(line.String(), "\n")))
		return err
	}
	columns := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fill(table{columns})
	return columns.Flush()
}

// table aligns rows. A failure to write shows when it is flushed.
type table struct{ io.Writer }

func (t table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = printable(fmt.Sprint(cell))
	}
	fmt.Fprintln(t, strings.Join(texts, "\t"))
}

// printable escapes whatever could drive a terminal, break a line or reorder one. It spells
// characters as JSON does, so compact JSON keeps its meaning.
func printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case unicode.IsGraphic(r):
			out.WriteRune(r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		}
		text = text[size:]
	}
	return out.String()
}
