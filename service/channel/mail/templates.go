package mail

import (
	"embed"
	"errors"
	htmltemplate "html/template"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	texttemplate "text/template"
	"time"

	"tidings/model"
)

//go:embed templates
var builtIn embed.FS

const (
	htmlFile = "digest.html"
	textFile = "digest.txt"
)

// view is what the templates get. Forums write their own against it, so keep its fields stable.
type view struct {
	Lang, Subject                 string
	Site, SiteURL, UnsubscribeURL string
	// Name is the recipient's.
	Name  string
	Items []viewItem
	// These are phrases in the recipient's language. More is empty if every item is listed.
	Heading, More, Visit, Reason, Unsubscribe string
}

type viewItem struct {
	Type               model.Type
	Text, Excerpt, URL string
	// Time is in the recipient's time zone.
	Time time.Time
}

// template is one of either package.
type template interface {
	Execute(out io.Writer, data any) error
}

type templates struct{ html, text template }

// loadTemplates reads the templates in dir, and takes the built-in one for any that is not there. It runs each
// once, so that a wrong field stops the start and not every mail.
func loadTemplates(dir string) (t templates, err error) {
	htmlSource, htmlErr := readTemplate(dir, htmlFile)
	textSource, textErr := readTemplate(dir, textFile)
	if err := errors.Join(htmlErr, textErr); err != nil {
		return t, err
	}
	if t.html, err = htmltemplate.New(htmlFile).Parse(string(htmlSource)); err != nil {
		return t, err
	}
	if t.text, err = texttemplate.New(textFile).Parse(string(textSource)); err != nil {
		return t, err
	}
	sample := view{Items: []viewItem{{Excerpt: "sample"}}, More: "sample"}
	return t, errors.Join(t.html.Execute(io.Discard, sample), t.text.Execute(io.Discard, sample))
}

func readTemplate(dir, name string) ([]byte, error) {
	if dir != "" {
		if _, err := os.Stat(dir); err != nil {
			return nil, err
		}
		source, err := os.ReadFile(filepath.Join(dir, name))
		if !errors.Is(err, fs.ErrNotExist) {
			return source, err
		}
	}
	return builtIn.ReadFile("templates/" + name)
}

func render(t template, v view) (string, error) {
	var out strings.Builder
	err := t.Execute(&out, v)
	return out.String(), err
}
