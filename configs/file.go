package configs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxFileSize is about 200 times the annotated example.
const maxFileSize = 1 << 20

func readFile(path string, settings []setting) error {
	text, err := readSmallFile(path)
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	if err := parseFile(text, settings); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func readSmallFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than 1 MiB", path)
	}
	return text, err
}

// parseFile works on YAML's nodes and not on decoded values. Nodes know their line, and keep a
// password such as 0123 or 1e5 as it was typed, where decoding would make a number of it.
func parseFile(text []byte, settings []setting) error {
	file := settingsFile{settings: settings, lines: map[string]int{}}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && strings.Contains(err.Error(), "unknown anchor"):
			// The parser's message would quote the rest of the value, which may be a password.
			return errors.New("a value starts with *: put it in quotes")
		case err != nil:
			return fmt.Errorf("%w (indent with plain spaces, not tabs, and put values with punctuation in quotes)", err)
		}
		if err := file.readSection("", document.Content[0]); err != nil {
			return err
		}
	}
}

type settingsFile struct {
	settings []setting
	lines    map[string]int // Where each key was set.
}

func (f settingsFile) readSection(path string, section *yaml.Node) error {
	if isNull(section) {
		return nil
	}
	if section.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: want %sKEY: VALUE, with a space after the colon", section.Line, path)
	}
	for pair := range slices.Chunk(section.Content, 2) {
		if err := f.readKey(path+pair[0].Value, pair[0].Line, resolve(pair[1])); err != nil {
			return err
		}
	}
	return nil
}

func (f settingsFile) readKey(key string, line int, value *yaml.Node) error {
	for _, s := range f.settings {
		if strings.HasPrefix(fold(s.key), fold(key)+".") {
			return f.readSection(key+".", value)
		}
		if fold(s.key) != fold(key) {
			continue
		}
		if first, ok := f.lines[s.key]; ok {
			return fmt.Errorf("line %d: %s was already set on line %d", line, s.key, first)
		}
		f.lines[s.key] = line
		if types, ok := reflect.TypeAssert[*[]NotificationType](s.field.Addr()); ok {
			var err error
			*types, err = readTypes(value)
			return err
		}
		if err := s.setNode(value); err != nil {
			return fmt.Errorf("line %d: %s: %w", line, s.key, err)
		}
		return nil
	}
	// After a mistyped separator, the key runs on into its value, which may be a secret.
	if end := strings.IndexAny(key, ":：= "); end > 0 {
		key = key[:end] + "…"
	}
	return fmt.Errorf("line %d: unknown key %q", line, key)
}

func (s setting) setNode(node *yaml.Node) error {
	list, isList := reflect.TypeAssert[*[]string](s.field.Addr())
	if !isList || node.Kind != yaml.SequenceNode {
		text, err := scalar(node)
		if err != nil || text == "" {
			return err
		}
		return s.set(text)
	}
	for _, item := range node.Content {
		text, err := scalar(resolve(item))
		if err != nil {
			return err
		}
		if text != "" {
			*list = append(*list, text)
		}
	}
	return nil
}

func scalar(node *yaml.Node) (string, error) {
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", errors.New("want a single value; put it in quotes if it holds brackets or a colon")
	case !strings.HasPrefix(node.ShortTag(), "!!"), node.Anchor != "" && node.Value == "":
		return "", errors.New("the value starts with ! or &: put it in quotes")
	case isNull(node):
		return "", nil
	}
	return strings.TrimSpace(node.Value), nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node.ShortTag() == "!!null"
}
