package configs

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxDeclaredTypes leaves a few of a database's 100 type numbers for types that were taken out.
const maxDeclaredTypes = 90

var (
	builtInTopics = []string{"comment", "like", "follow", "unlike", "unfollow", "edit", "delete", "post", "review"}

	// A name is also a topic, so it starts as a topic must. Kafka's own topics start with "_".
	typeName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)

	errOnlyForDeclared = errors.New("cannot be set on a built-in type, which takes only label, text and url")
)

// typeError is a mistake in a type's declaration.
type typeError struct {
	// key is where it is, as in "badge" or "badge.text.en".
	key string
	err error
}

func (e *typeError) Error() string { return fmt.Sprintf("types.%s: %v", e.key, e.err) }

// typeNames returns the names of the built-in and the declared types.
func (c Config) typeNames() []string {
	names := slices.Clone(notificationTypes)
	for _, t := range c.Types {
		if !t.isBuiltIn() {
			names = append(names, t.Name)
		}
	}
	return names
}

func (t NotificationType) isBuiltIn() bool { return slices.Contains(notificationTypes, t.Name) }

// checkTypes returns the first mistake of each type.
func checkTypes(types []NotificationType) []*typeError {
	var mistakes []*typeError
	declared := 0
	for i, t := range types {
		if mistake := t.check(types[:i]); mistake != nil {
			mistakes = append(mistakes, mistake)
		}
		if !t.isBuiltIn() {
			declared++
		}
		if declared > maxDeclaredTypes {
			return append(mistakes, &typeError{t.Name, fmt.Errorf("at most %d types can be declared", maxDeclaredTypes)})
		}
	}
	return mistakes
}

func (t NotificationType) check(earlier []NotificationType) *typeError {
	if slices.ContainsFunc(earlier, func(other NotificationType) bool { return other.Name == t.Name }) {
		return &typeError{t.Name, errors.New("is declared twice")}
	}
	if mistake := t.checkDelivery(earlier); mistake != nil {
		return mistake
	}
	if mistake := checkTranslations(t.Name+".label", t.Label, checkLabel); mistake != nil {
		return mistake
	}
	if mistake := checkTranslations(t.Name+".text", t.Text, t.checkText); mistake != nil {
		return mistake
	}
	if err := t.checkURL(); err != nil {
		return &typeError{t.Name + ".url", err}
	}
	return nil
}

// checkDelivery checks what only a declared type has: its topics and its grouping.
func (t NotificationType) checkDelivery(earlier []NotificationType) *typeError {
	if t.isBuiltIn() {
		switch {
		case t.Grouped:
			return &typeError{t.Name + ".grouped", errOnlyForDeclared}
		case t.Undo != "":
			return &typeError{t.Name + ".undo", errOnlyForDeclared}
		}
		return nil
	}
	if err := checkTypeTopic(t.Name, earlier); err != nil {
		return &typeError{t.Name, err}
	}
	if len(t.Text) == 0 {
		return &typeError{t.Name, errors.New("needs a text")}
	}
	if t.Undo == "" {
		return nil
	}
	if err := checkTypeTopic(t.Undo, append(slices.Clone(earlier), NotificationType{Name: t.Name})); err != nil {
		return &typeError{t.Name + ".undo", err}
	}
	return nil
}

// checkTypeTopic checks a type's name or its undo topic.
func checkTypeTopic(topic string, others []NotificationType) error {
	switch {
	case !typeName.MatchString(topic):
		return fmt.Errorf(`%.60q is not 1 to 40 lower-case letters, digits, "-" and "_", starting with a letter or digit`, topic)
	case slices.Contains(builtInTopics, topic):
		return fmt.Errorf("%q is a built-in topic", topic)
	case slices.Contains(notificationTypes, topic):
		return fmt.Errorf("%q is a built-in type", topic)
	}
	for _, other := range others {
		switch topic {
		case other.Name:
			return fmt.Errorf("%q is already the name of a type", topic)
		case other.Undo:
			return fmt.Errorf("%q is already the undo topic of %s", topic, other.Name)
		}
	}
	return nil
}

func checkTranslations(key string, byLanguage map[string]string, check func(string) error) *typeError {
	spellings := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(byLanguage)) {
		at := key
		if name != EveryLanguage {
			at += "." + name
			tag, err := ParseLanguage(name)
			if err != nil {
				return &typeError{at, err}
			}
			if other, taken := spellings[tag.String()]; taken {
				return &typeError{at, fmt.Errorf("is the same language as %s", other)}
			}
			spellings[tag.String()] = name
		}
		if strings.TrimSpace(byLanguage[name]) == "" {
			return &typeError{at, errors.New("is empty")}
		}
		if err := check(byLanguage[name]); err != nil {
			return &typeError{at, err}
		}
	}
	return nil
}

func checkLabel(label string) error {
	if strings.ContainsAny(label, "{}") {
		return errors.New("has a brace, but a label takes no placeholders")
	}
	return nil
}

func (t NotificationType) checkText(text string) error {
	template, err := ParseTemplate(text)
	if err != nil {
		return err
	}
	return t.checkPlaceholders(template)
}

func (t NotificationType) checkURL() error {
	if t.URL == "" {
		return nil
	}
	template, err := ParseURLTemplate(t.URL)
	if err != nil {
		return err
	}
	return t.checkPlaceholders(template)
}

// checkPlaceholders refuses a placeholder that could never have a value.
func (t NotificationType) checkPlaceholders(template Template) error {
	for _, part := range template {
		if t.isBuiltIn() && !slices.Contains([]string{"", ActorsPlaceholder, PostTitlePlaceholder}, part.Name) {
			return fmt.Errorf("has {%s}, but a built-in type has only {actors} and {postTitle}", part.Name)
		}
	}
	return nil
}
