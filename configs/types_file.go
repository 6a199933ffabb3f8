package configs

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// typesReader reads the types section of the settings file.
type typesReader struct {
	// lines says where each key was set. The keys are those of typeError.
	lines map[string]int
}

// readTypes returns the types in the order of the file, which is the order that the bell shows. It
// checks them here, while their lines are known.
func readTypes(section *yaml.Node) ([]NotificationType, error) {
	if section.Kind != yaml.MappingNode && !isNull(section) {
		return nil, fmt.Errorf(`line %d: types: want each type as NAME: with its keys below it, and no "-" before it`, section.Line)
	}
	r := typesReader{lines: map[string]int{}}
	var types []NotificationType
	for pair := range slices.Chunk(section.Content, 2) {
		t, err := r.readType(pair[0], resolve(pair[1]))
		if err != nil {
			return nil, err
		}
		types = append(types, t)
	}
	var mistakes []error
	for _, mistake := range checkTypes(types) {
		mistakes = append(mistakes, r.errorAt(mistake.key, mistake.err))
	}
	return types, errors.Join(mistakes...)
}

func (r typesReader) readType(name, body *yaml.Node) (NotificationType, error) {
	t := NotificationType{Name: name.Value}
	if err := r.note(t.Name, name.Line); err != nil {
		return t, err
	}
	if body.Kind != yaml.MappingNode && !isNull(body) {
		return t, r.errorAt(t.Name, errors.New("want keys below it, such as text and url"))
	}
	for pair := range slices.Chunk(body.Content, 2) {
		field, value := fold(pair[0].Value), resolve(pair[1])
		key := t.Name + "." + field
		if err := r.note(key, pair[0].Line); err != nil {
			return t, err
		}
		var err error
		switch field {
		case "label":
			t.Label, err = r.readTranslations(key, value)
		case "text":
			t.Text, err = r.readTranslations(key, value)
		case "url":
			t.URL, err = r.readString(key, value)
		case "undo":
			t.Undo, err = r.readString(key, value)
		case "grouped":
			t.Grouped, err = r.readGrouped(t, key, value)
		default:
			err = fmt.Errorf("line %d: types.%s: unknown key %.40q: use label, text, url, grouped or undo", pair[0].Line, t.Name, pair[0].Value)
		}
		if err != nil {
			return t, err
		}
	}
	return t, nil
}

// readTranslations reads one string for every language, or a string for each language.
func (r typesReader) readTranslations(key string, node *yaml.Node) (map[string]string, error) {
	if node.Kind != yaml.MappingNode {
		text, err := r.readString(key, node)
		if err != nil || text == "" {
			return nil, err
		}
		return map[string]string{EveryLanguage: text}, nil
	}
	byLanguage := map[string]string{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, value := pair[0].Value, resolve(pair[1])
		at := key + "." + name
		if err := r.note(at, pair[0].Line); err != nil {
			return nil, err
		}
		// This is how YAML reads both "{actors}" and "{en: Hello, you}" when they have no quotes.
		if isNull(value) {
			return nil, r.errorAt(at, errors.New("has no value: write LANGUAGE: TEXT, and put a text with braces or commas in quotes"))
		}
		text, err := r.readString(at, value)
		if err != nil {
			return nil, err
		}
		byLanguage[name] = text
	}
	return byLanguage, nil
}

func (r typesReader) readString(key string, node *yaml.Node) (string, error) {
	text, err := scalar(node)
	if err != nil {
		return "", r.errorAt(key, err)
	}
	return text, nil
}

func (r typesReader) readGrouped(t NotificationType, key string, node *yaml.Node) (bool, error) {
	// checkTypes cannot see "grouped: false", which would look as if it had ungrouped the likes.
	if t.isBuiltIn() {
		return false, r.errorAt(key, errOnlyForDeclared)
	}
	text, err := r.readString(key, node)
	if err != nil || text == "" {
		return false, err
	}
	grouped, err := parseBool(text)
	if err != nil {
		return false, r.errorAt(key, fmt.Errorf("%.40q is not true or false", text))
	}
	return grouped, nil
}

// note records a key's line, and refuses a key that is given twice.
func (r typesReader) note(key string, line int) error {
	if first, ok := r.lines[key]; ok {
		return fmt.Errorf("line %d: types.%s was already set on line %d", line, key, first)
	}
	r.lines[key] = line
	return nil
}

func (r typesReader) errorAt(key string, err error) error {
	return fmt.Errorf("line %d: %w", r.lines[key], &typeError{key, err})
}
