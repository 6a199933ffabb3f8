package text

import (
	"cmp"
	"net/url"
	"strings"

	"tidings/configs"
)

// URL returns a notification's link, and whether its type declares one. The link is empty if a value
// would change which directory the path leads to.
func (c *Catalog) URL(f Facts) (link string, declared bool) {
	template := c.types[f.Type].url
	if template == nil {
		return "", false
	}
	link = template.Expand(func(name string) string {
		// QueryEscape leaves no delimiter of any part of a URL, but its "+" is a space only in a query.
		return strings.ReplaceAll(url.QueryEscape(urlValue(f, name)), "+", "%20")
	})

	// Escaping cannot help an empty segment, "." or "..": browsers also read "%2e" as a dot.
	written := pathSegments(source(template))
	for i, segment := range pathSegments(link) {
		plain, _ := url.PathUnescape(segment) // The template's own escapes have been checked.
		if segment != written[i] && (plain == "" || plain == "." || plain == "..") {
			return "", true
		}
	}
	return link, true
}

// urlValue returns a placeholder's value whole, and in no language.
func urlValue(f Facts, name string) string {
	switch name {
	case configs.ActorsPlaceholder:
		names := make([]string, len(f.Actors))
		for i, actor := range f.Actors {
			names[i] = cmp.Or(actor.Name, actor.ID.String())
		}
		return strings.Join(names, ",")
	case configs.PostTitlePlaceholder:
		return f.PostTitle
	default:
		return dataText(f.Data[name])
	}
}

// pathSegments splits what comes before a link's query and fragment at its slashes.
func pathSegments(link string) []string {
	if end := strings.IndexAny(link, "?#"); end >= 0 {
		link = link[:end]
	}
	return strings.Split(link, "/")
}
