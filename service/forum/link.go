package forum

import (
	"cmp"
	"strings"

	"tidings/model"
)

// Links holds the templates for the addresses of the forum's pages. Either may be empty.
type Links struct {
	// Post is for a post that has no url of its own.
	Post string
	User string
}

// toPost returns the address of a post, or of one of its comments. post is nil if it is unknown.
func (l Links) toPost(post *model.Post, ref Ref) string {
	template := l.Post
	if post != nil && post.URL != "" {
		template = post.URL
	}
	return fillLink(template, ref)
}

// fillLink puts ids in a template. With no comment, it drops a fragment that names one.
func fillLink(template string, ref Ref) string {
	comment := cmp.Or(ref.CommentID, ref.ForeignCommentID)
	if page, fragment, _ := strings.Cut(template, "#"); comment == 0 && strings.Contains(fragment, "{commentId}") {
		template = page
	}
	for _, field := range [...]struct {
		name string
		id   model.ID
	}{{"{postId}", ref.PostID}, {"{commentId}", comment}, {"{userId}", ref.ActorID}} {
		if !strings.Contains(template, field.name) {
			continue
		}
		value := ""
		if field.id != 0 {
			value = field.id.String()
		}
		template = strings.ReplaceAll(template, field.name, value)
	}
	return template
}
