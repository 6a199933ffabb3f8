package text

import (
	"slices"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"

	"tidings/configs"
)

// pluralForms has the names that language files and browsers use for the plural categories.
var pluralForms = map[plural.Form]string{
	plural.Zero: "zero", plural.One: "one", plural.Two: "two",
	plural.Few: "few", plural.Many: "many", plural.Other: otherForm,
}

const otherForm = "other"

// phrase is one piece of text in one language.
type phrase struct {
	// tag is the language that the phrase is written in, which after a fallback is not the reader's.
	tag language.Tag
	// forms are by plural category. There is always an "other".
	forms map[string]configs.Template
}

func newPhrase(tag language.Tag, template configs.Template) *phrase {
	return &phrase{tag: tag, forms: map[string]configs.Template{otherForm: template}}
}

// template returns the form that is used when there is nothing to count.
func (p *phrase) template() configs.Template { return p.forms[otherForm] }

// String returns the phrase as it was written.
func (p *phrase) String() string { return source(p.template()) }

// forCount returns the form that goes with a number.
func (p *phrase) forCount(count int64) configs.Template {
	return p.form(p.category(count))
}

// forActors returns the form whose verb agrees with the actors. Russian counts 21 as "one", but a
// list of 21 people still takes a plural verb.
func (p *phrase) forActors(count int64) configs.Template {
	category := p.category(count)
	if count > 1 && category == plural.One {
		category = plural.Other
	}
	return p.form(category)
}

func (p *phrase) category(count int64) plural.Form {
	const modulus = 10_000_000 // MatchPlural takes large numbers modulo this.
	if count > modulus {
		count = modulus + count%modulus
	}
	return plural.Cardinal.MatchPlural(p.tag, int(count), 0, 0, 0, 0)
}

func (p *phrase) form(category plural.Form) configs.Template {
	if template, ok := p.forms[pluralForms[category]]; ok {
		return template
	}
	return p.template()
}

// uses reports whether any form has the placeholder.
func (p *phrase) uses(name string) bool {
	for _, template := range p.forms {
		if slices.Contains(template, configs.TemplatePart{Name: name}) {
			return true
		}
	}
	return false
}

// source returns the text that a template was parsed from.
func source(template configs.Template) string {
	return template.Expand(func(name string) string { return "{" + name + "}" })
}
