package text

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"tidings/model"
)

// Mentions holds, for each @ in a comment, the name keys that it could mean, longest first.
type Mentions [][]string

// Mention is a user whom a comment mentions, with the name key that it calls them by.
type Mention struct {
	Key    string
	UserID model.ID
}

// addressPattern matches a bare link, an email address, or a handle such as @bob@social.example. It
// needs no space before them, as Chinese has none.
var addressPattern = regexp.MustCompile(`(?i)(?:[a-z]://|www\.|[a-z0-9]\.[a-z]{2,}/)[!-~]+|@?[\w.%+-]+@(?:[a-z0-9-]+\.)+[a-z]{2,}`)

// Mentions looks at every @ that is outside quotes, code, links and addresses.
func (c Comment) Mentions() Mentions {
	prose := c.join(quoted|code|linked|nonText, "\n")
	if !strings.ContainsFunc(prose, isAtSign) {
		return nil
	}
	var found Mentions
	addresses := addressPattern.FindAllStringIndex(prose, -1)
	for i, r := range prose {
		if !isAtSign(r) {
			continue
		}
		for len(addresses) > 0 && addresses[0][1] <= i {
			addresses = addresses[1:]
		}
		inAddress := len(addresses) > 0 && addresses[0][0] <= i
		rest := prose[i+utf8.RuneLen(r):]
		if inAddress || joinsWords(prose[:i], rest) {
			continue
		}
		if keys := namesAt(rest); len(keys) > 0 {
			found = append(found, keys)
		}
	}
	return found
}

// joinsWords reports whether an @ between before and after is in the middle of an ASCII word, as in
// "react@next". One that follows another name, as in "@bob@ann", is not.
func joinsWords(before, after string) bool {
	if after == "" || !isASCIIAlphanumeric(after[0]) {
		return false
	}
	start, hasLetter := len(before), false
	for start > 0 && (isASCIIAlphanumeric(before[start-1]) || strings.ContainsRune("_-.", rune(before[start-1]))) {
		start--
		hasLetter = hasLetter || isASCIILetter(before[start])
	}
	previous, _ := utf8.DecodeLastRuneInString(before[:start])
	return hasLetter && isASCIIAlphanumeric(before[len(before)-1]) && !isAtSign(previous)
}

// Keys returns every name key that could be meant, each once, to look up in one query. There are at
// most two for each character of the comment.
func (m Mentions) Keys() []string {
	keys := slices.Concat(m...)
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Resolve returns the first limit different users that are mentioned, in order. owners gives the user
// of each name key that is taken. Each @ means the longest such name that follows it.
func (m Mentions) Resolve(owners map[string]model.ID, limit int) []Mention {
	var resolved []Mention
	seen := map[model.ID]bool{}
	for _, keys := range m {
		if len(resolved) >= limit {
			break
		}
		longest := slices.IndexFunc(keys, func(key string) bool { return owners[key] != 0 })
		if longest < 0 {
			continue
		}
		mention := Mention{Key: keys[longest], UserID: owners[keys[longest]]}
		if !seen[mention.UserID] {
			seen[mention.UserID] = true
			resolved = append(resolved, mention)
		}
	}
	return resolved
}
