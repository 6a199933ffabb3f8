package text

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"tidings/configs"
)

//go:embed locales
var builtInLocales embed.FS

// Catalog holds the phrases of every language. It does not change once it is made, so it is safe
// for concurrent use.
type Catalog struct {
	files     map[language.Tag]phrases
	types     map[string]parsedWording
	tags      []language.Tag
	languages map[language.Tag]*Language
}

// Language writes for the readers of one language. Its fallbacks are already resolved.
type Language struct {
	catalog *Catalog
	tag     language.Tag
	// phrases has every key of the English file.
	phrases phrases
	// texts and labels are the forum's own words, by type name.
	texts, labels map[string]*phrase
}

// NewCatalog reads the built-in languages, and those in localesDir unless that is empty. wording is
// by type name, and has the declared types and the built-in ones that are reworded.
func NewCatalog(localesDir string, wording map[string]Wording) (*Catalog, error) {
	files, err := loadFiles(localesDir)
	if err != nil {
		return nil, err
	}
	c := &Catalog{files: files, types: map[string]parsedWording{}, languages: map[language.Tag]*Language{}}
	for name, words := range wording {
		c.types[name], err = words.parse()
		if err != nil {
			return nil, fmt.Errorf("notification type %s: %w", name, err)
		}
	}

	// A type may be worded for a variety that has no file, such as zh-TW.
	fileTags := slices.Collect(maps.Keys(files))
	tags := slices.Clone(fileTags)
	for _, words := range c.types {
		tags = slices.AppendSeq(tags, maps.Keys(words.text))
		tags = slices.AppendSeq(tags, maps.Keys(words.label))
	}
	for _, tag := range tags {
		if c.languages[tag] == nil && len(relatives(tag, fileTags)) > 0 {
			c.languages[tag] = c.newLanguage(tag, fileTags)
			c.tags = append(c.tags, tag)
		}
	}
	return c, nil
}

// loadFiles returns the phrases of the built-in files, with those of localesDir laid over them.
func loadFiles(localesDir string) (map[language.Tag]phrases, error) {
	const englishFile = "locales/en.json"
	content, err := builtInLocales.ReadFile(englishFile)
	if err != nil {
		return nil, err
	}
	english, err := parseLanguageFile(englishFile, language.English, content, nil)
	if err != nil {
		return nil, err
	}
	builtInDir, _ := fs.Sub(builtInLocales, "locales") // Sub fails only on a malformed name.
	builtIn, err := readLanguageFiles(builtInDir, "locales", english)
	if err != nil {
		return nil, err
	}
	var added []languageFile
	if localesDir != "" {
		added, err = readLanguageFiles(os.DirFS(localesDir), localesDir, english)
		if err != nil {
			return nil, err
		}
	}

	files := map[language.Tag]phrases{}
	for _, file := range builtIn {
		files[file.tag] = file.phrases
	}
	for _, file := range added {
		// zh.json and zh-Hans.json both mean the built-in zh-CN.
		i := slices.IndexFunc(builtIn, func(b languageFile) bool { return closeness(file.tag, b.tag) >= sameVariety })
		if i >= 0 {
			maps.Copy(files[builtIn[i].tag], file.phrases)
		} else {
			files[file.tag] = file.phrases
		}
	}
	return files, nil
}

func (c *Catalog) newLanguage(tag language.Tag, fileTags []language.Tag) *Language {
	l := &Language{catalog: c, tag: tag, phrases: phrases{}, texts: map[string]*phrase{}, labels: map[string]*phrase{}}
	order := append(relatives(tag, fileTags), language.English)
	for _, fileTag := range slices.Backward(order) {
		maps.Copy(l.phrases, c.files[fileTag])
	}
	for name, words := range c.types {
		l.texts[name] = words.text.choose(tag, l.phrases[sentencePrefix+name])
		l.labels[name] = words.label.choose(tag, l.phrases[labelPrefix+name])
	}
	return l
}

// Language returns the first wished language that the catalog has, or else English. Each wish is a
// locale or an Accept-Language list.
func (c *Catalog) Language(wishes ...string) *Language {
	for _, wish := range wishes {
		tags, _, _ := language.ParseAcceptLanguage(strings.ReplaceAll(wish, "_", "-")) // A malformed wish names none.
		for _, tag := range tags {
			if l := c.closest(tag); l != nil {
				return l
			}
		}
	}
	return c.languages[language.English]
}

// Has reports whether there is a file for the locale, or for another variety of its language.
func (c *Catalog) Has(locale string) bool {
	tag, err := configs.ParseLanguage(locale)
	return err == nil && c.closest(tag) != nil
}

// closest returns nil if the catalog has no variety of the language.
func (c *Catalog) closest(tag language.Tag) *Language {
	if l := c.languages[tag]; l != nil {
		return l
	}
	if related := relatives(tag, c.tags); len(related) > 0 {
		return c.languages[related[0]]
	}
	return nil
}

// Unavailable is the sentence of a notification whose subject is gone.
func (l *Language) Unavailable() string { return l.phrases["unavailable"].String() }

const labelPrefix = "labels."

// Label names a type in filters and settings. A type with no label in any language has its name.
func (l *Language) Label(typeName string) string {
	if label := l.labels[typeName]; label != nil {
		return label.String()
	}
	if label := l.phrases[labelPrefix+typeName]; label != nil {
		return label.String()
	}
	return typeName
}
