package configs

// EveryLanguage is the key of a label or a text that is the same in every language. A plain string
// in the settings file is stored under it.
const EveryLanguage = "*"

// NotificationType declares one of the forum's own notification types, or rewords a built-in one.
// docs/types.md is the manual.
type NotificationType struct {
	// Name is also the topic of the type's events.
	Name string
	// Label names the type in the bell's filters and settings, and Text is a notification's
	// sentence. Their keys are language tags or EveryLanguage.
	Label, Text map[string]string
	// URL is a notification's link. Like Text, it is a Template.
	URL string
	// Grouped makes the events about one entity share a notification.
	Grouped bool
	// Undo is the topic whose events take an actor out again. It may be empty.
	Undo string
}
