package text

import "strconv"

// Tag returns the language's tag, such as zh-CN.
func (l *Language) Tag() string { return l.tag.String() }

// Mail returns a phrase of the section "mail", with its {site} and {count} filled in.
func (l *Language) Mail(key, site string, count int64) string {
	values := map[string]string{"site": site, "count": strconv.FormatInt(count, 10)}
	return l.phrases["mail."+key].forCount(count).Expand(func(name string) string { return values[name] })
}
