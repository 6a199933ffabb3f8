package text

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"tidings/configs"
)

// phrases are by key. A key is the path through a language file's objects, as in "bell.close".
type phrases map[string]*phrase

// languageFile is a parsed language file.
type languageFile struct {
	tag     language.Tag
	phrases phrases
}

// readLanguageFiles reads every .json file at the top of dir. dirName is for error messages.
func readLanguageFiles(dir fs.FS, dirName string, english phrases) ([]languageFile, error) {
	entries, err := fs.ReadDir(dir, ".")
	if err != nil {
		return nil, fmt.Errorf("cannot list the language files in %s: %w", dirName, errors.Unwrap(err))
	}
	var files []languageFile
	names := map[language.Tag]string{}
	for _, entry := range entries {
		name := entry.Name()
		extension := path.Ext(name)
		// Editors, macOS and Kubernetes keep hidden files of their own beside the real ones.
		if strings.HasPrefix(name, ".") || !strings.EqualFold(extension, ".json") {
			continue
		}
		fullName := filepath.Join(dirName, name)
		tag, err := configs.ParseLanguage(strings.TrimSuffix(name, extension))
		if err != nil {
			return nil, fmt.Errorf("%s: a language file is named after its language, and %w", fullName, err)
		}
		if other, taken := names[tag]; taken {
			return nil, fmt.Errorf("%s: %s is for the same language, %s", fullName, other, tag)
		}
		names[tag] = name
		content, err := fs.ReadFile(dir, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", fullName, err)
		}
		parsed, err := parseLanguageFile(fullName, tag, content, english)
		if err != nil {
			return nil, err
		}
		files = append(files, languageFile{tag, parsed})
	}
	return files, nil
}

// parseLanguageFile reads the phrases of one file. The English phrases say which keys and
// placeholders exist, and are nil only when the built-in English file itself is read.
func parseLanguageFile(name string, tag language.Tag, content []byte, english phrases) (phrases, error) {
	// A byte order mark is dropped, and converts the file if it says UTF-16.
	content, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	p := fileParser{name: name, tag: tag, content: content, english: english, phrases: phrases{}}
	if err := p.checkSyntax(); err != nil {
		return nil, err
	}
	p.decoder = json.NewDecoder(bytes.NewReader(content))
	p.decoder.UseNumber() // A number too large for a float64 would be an error.
	if token, _ := p.decoder.Token(); token != json.Delim('{') {
		return nil, p.errorf("the file must hold one JSON object")
	}
	if err := p.readObject(""); err != nil {
		return nil, err
	}
	return p.phrases, nil
}

// fileParser reads a file token by token, so that each error can name its line.
type fileParser struct {
	name    string
	tag     language.Tag
	content []byte
	english phrases
	decoder *json.Decoder
	phrases phrases
}

// checkSyntax makes sure that the file is UTF-8 and JSON, after which reading a token cannot fail.
func (p *fileParser) checkSyntax() error {
	offset := 0
	for line := range bytes.Lines(p.content) {
		if !utf8.Valid(line) {
			return p.errorAt(int64(offset), errors.New("this is not UTF-8: save the file as UTF-8"))
		}
		offset += len(line)
	}
	err := json.Unmarshal(p.content, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return p.errorAt(max(syntax.Offset-1, 0), fmt.Errorf("this is not valid JSON: %w", err))
	}
	return err
}

// readObject reads an object whose opening brace has been read. It is a section, or the plural
// forms of one phrase.
func (p *fileParser) readObject(key string) error {
	seen := map[string]bool{}
	for p.decoder.More() {
		token, _ := p.decoder.Token()
		name, _ := token.(string)
		if seen[name] {
			return p.errorf("%.60q is given twice", joinKey(key, name))
		}
		seen[name] = true
		if err := p.readMember(key, name); err != nil {
			return err
		}
	}
	_, _ = p.decoder.Token() // The closing brace.
	if phrase := p.phrases[key]; phrase != nil && phrase.template() == nil {
		return p.errorf("%s needs the plural form %q", key, otherForm)
	}
	return nil
}

func (p *fileParser) readMember(parent, name string) error {
	key := joinKey(parent, name)
	value, _ := p.decoder.Token()
	text, isText := value.(string)
	formNames := slices.Sorted(maps.Values(pluralForms))
	// The English file has no other file to say which of its objects are phrases.
	inPhrase := p.english[parent] != nil || p.english == nil && (name == "one" || name == otherForm)
	switch {
	case inPhrase && isText && slices.Contains(formNames, name):
		return p.add(parent, name, text)
	case inPhrase:
		return p.errorf("%s takes a string for each plural form: %s", parent, strings.Join(formNames, ", "))
	case p.english != nil && p.english[key] == nil && !p.english.hasSection(key):
		return p.errorf("%.60q is not a known phrase", key)
	case value == json.Delim('{'):
		return p.readObject(key)
	case p.english.hasSection(key):
		return p.errorf("%s must be an object of phrases", key)
	case !isText:
		return p.errorf("%s must be a string", key)
	}
	return p.add(key, otherForm, text)
}

// add stores one form of a phrase. Translation tools write an empty string for what is not
// translated yet, so that counts as missing.
func (p *fileParser) add(key, form, text string) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	template, err := configs.ParseTemplate(text)
	if err != nil {
		return p.errorf("%s %w", key, err)
	}
	for _, part := range template {
		if part.Name != "" && p.english != nil && !p.english.provides(key, part.Name) {
			return p.errorf("%s has no value for {%s}: in English it is %q", key, part.Name, p.english[key])
		}
	}
	if p.phrases[key] == nil {
		p.phrases[key] = &phrase{tag: p.tag, forms: map[string]configs.Template{}}
	}
	p.phrases[key].forms[form] = template
	return nil
}

// errorf returns an error at the token that was read last.
func (p *fileParser) errorf(format string, args ...any) error {
	return p.errorAt(p.decoder.InputOffset(), fmt.Errorf(format, args...))
}

func (p *fileParser) errorAt(offset int64, err error) error {
	line := 1 + bytes.Count(p.content[:offset], []byte("\n"))
	return fmt.Errorf("%s:%d: %w", p.name, line, err)
}

func (p phrases) hasSection(section string) bool {
	for key := range p {
		if strings.HasPrefix(key, section+".") {
			return true
		}
	}
	return false
}

// provides reports whether a translation of a phrase may use a placeholder. A list of actors may
// count them all, where English counts only the others.
func (p phrases) provides(key, placeholder string) bool {
	return p[key].uses(placeholder) || key == manyActorsKey && placeholder == "count"
}

func joinKey(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}
